package main

import (
	"fmt"
	"log"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)

// measure returns the median nanoseconds of each benchmark. All are run in each round, so that a slow spell
// of the machine falls on both sides of a comparison.
func measure(rounds int, benchtime string) (map[string]float64, error) {
	var families []string
	for _, c := range slices.Concat(targets, interfaces) {
		for _, name := range []string{c.ours, c.peer} {
			family, _, _ := strings.Cut(name, "/")
			families = append(families, family)
		}
	}
	pattern := "^Benchmark(" + strings.Join(slices.Compact(slices.Sorted(slices.Values(families))), "|") + ")$"

	samples := map[string][]float64{}
	for round := range rounds {
		log.Printf("round %d of %d", round+1, rounds)
		output, err := exec.Command("go", "test", "-run", "^$", "-bench", pattern, "-benchtime", benchtime, "-timeout", "1h", ".").CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("%w\n%s", err, output)
		}
		for _, match := range resultLine.FindAllStringSubmatch(string(output), -1) {
			nanoseconds, _ := strconv.ParseFloat(match[2], 64)
			samples[match[1]] = append(samples[match[1]], nanoseconds)
		}
	}
	medians := map[string]float64{}
	for name, values := range samples {
		slices.Sort(values)
		medians[name] = values[len(values)/2]
	}
	return medians, nil
}
