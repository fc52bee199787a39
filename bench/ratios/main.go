// Ratios runs each benchmark that has a target beside its peer, and prints the ratios as Markdown.
// Run it from the bench directory: go run ./ratios
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
)

func main() {
	rounds := flag.Int("rounds", 5, "how often to run each benchmark; the median counts")
	benchtime := flag.String("benchtime", "300ms", "how long to run a benchmark in each round")
	chart := flag.String("chart", "", "also write a chart to this SVG `file`")
	flag.Parse()

	times, err := measure(*rounds, *benchtime)
	if err != nil {
		log.Fatal(err)
	}
	results, err := compare(targets, times)
	if err != nil {
		log.Fatal(err)
	}
	others, err := compare(interfaces, times)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(table(results), "\n", table(others))
	if *chart != "" {
		if err := os.WriteFile(*chart, []byte(drawChart(results)), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
