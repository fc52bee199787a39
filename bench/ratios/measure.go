package main

import (
	"fmt"
	"log"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s(.*)`)
	// A benchmark whose contenders take turns reports each as NAME-ns/op.
	timing = regexp.MustCompile(`([\d.]+) (?:(\S+)-)?ns/op`)
)

// measure returns the nanoseconds of each benchmark in each round. All are run in each round, so that a slow
// spell of the machine falls on both sides of a comparison.
func measure(rounds int, benchtime string) (map[string][]float64, error) {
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
		for _, line := range resultLine.FindAllStringSubmatch(string(output), -1) {
			for _, time := range timing.FindAllStringSubmatch(line[2], -1) {
				name := path.Join(line[1], time[2])
				nanoseconds, _ := strconv.ParseFloat(time[1], 64)
				samples[name] = append(samples[name], nanoseconds)
			}
		}
	}
	return samples, nil
}
