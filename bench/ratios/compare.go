package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A comparison sets one benchmark beside another. A * in the names stands for each of a family of inputs.
type comparison struct {
	work, beside string
	ours, peer   string
	sense        sense
	target       float64 // 0 for none
}

// A sense is how a ratio is put.
type sense int

const (
	timesAsFast sense = iota
	timesItsTime
	shareOfRate
)

type result struct {
	comparison
	oursNS, peerNS float64
}

func compare(comparisons []comparison, times map[string][]float64) (results []result, err error) {
	names := slices.Sorted(maps.Keys(times))
	for _, c := range comparisons {
		before, after, isFamily := strings.Cut(c.ours, "*")
		found := len(results)
		for _, name := range names {
			input, ok := strings.CutPrefix(name, before)
			if input, _ = strings.CutSuffix(input, after); !ok || before+input+after != name || !isFamily && input != "" {
				continue
			}
			ours, peer := times[name], times[strings.Replace(c.peer, "*", input, 1)]
			if len(peer) != len(ours) {
				return nil, fmt.Errorf("%s has no peer %s", name, c.peer)
			}
			r := medianRound(c, ours, peer)
			r.work = strings.Replace(c.work, "*", input, 1)
			results = append(results, r)
		}
		if len(results) == found {
			return nil, fmt.Errorf("no benchmark is named %s", c.ours)
		}
	}
	return results, nil
}

// medianRound returns the round whose ratio is the median.
func medianRound(c comparison, ours, peer []float64) result {
	rounds := make([]result, len(ours))
	for i := range rounds {
		rounds[i] = result{c, ours[i], peer[i]}
	}
	slices.SortFunc(rounds, func(a, b result) int { return cmp.Compare(a.ratio(), b.ratio()) })
	return rounds[len(rounds)/2]
}

func (r result) ratio() float64 {
	if r.sense == timesItsTime {
		return r.oursNS / r.peerNS
	}
	return r.peerNS / r.oursNS
}

// margin is above 1 where the target is met.
func (r result) margin() float64 {
	if r.sense == timesItsTime {
		return r.target / r.ratio()
	}
	return r.ratio() / r.target
}

func (s sense) spell(ratio float64) string {
	switch s {
	case timesAsFast:
		return fmt.Sprintf("%.3gx as fast", ratio)
	case timesItsTime:
		return fmt.Sprintf("%.3gx its time", ratio)
	default:
		return fmt.Sprintf("%.0f%% of its rate", 100*ratio)
	}
}

func duration(nanoseconds float64) string {
	for _, unit := range []string{"ns", "µs"} {
		if nanoseconds < 999.5 {
			return fmt.Sprintf("%.3g %s", nanoseconds, unit)
		}
		nanoseconds /= 1000
	}
	return fmt.Sprintf("%.3g ms", nanoseconds)
}

func table(results []result) string {
	var text strings.Builder
	hasTargets := results[0].target > 0
	if hasTargets {
		text.WriteString("| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|\n")
	} else {
		text.WriteString("| Work | Ours | Beside | Ratio |\n|---|---|---|---|\n")
	}
	for _, r := range results {
		fmt.Fprintf(&text, "| %s | %s | %s, %s | %s |", r.work, duration(r.oursNS), r.beside, duration(r.peerNS), r.sense.spell(r.ratio()))
		if hasTargets {
			target, _, _ := strings.Cut(r.sense.spell(r.target), " ")
			if r.margin() < 1 {
				target += ", **missed**"
			}
			fmt.Fprintf(&text, " %s |", target)
		}
		text.WriteString("\n")
	}
	return text.String()
}
