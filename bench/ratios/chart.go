package main

import (
	"fmt"
	"html"
	"strings"
)

// drawChart draws the time of each result as a share of its peer's, for the peers that do the same job.
func drawChart(results []result) string {
	const left, full, row, top = 330, 340, 22, 40
	var bars strings.Builder
	y := top
	for _, r := range results {
		if r.sense != timesAsFast {
			continue
		}
		width := full * min(r.oursNS/r.peerNS, 1)
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-10, y+13, html.EscapeString(r.work+", beside "+r.beside))
		fmt.Fprintf(&bars, `<rect x="%d" y="%d" width="%d" height="16" fill="#e2e2de"/>`, left, y, full)
		fmt.Fprintf(&bars, `<rect x="%d" y="%d" width="%.0f" height="16" fill="#0f766e"/>`, left, y, width)
		fmt.Fprintf(&bars, `<text x="%d" y="%d">%s</text>`+"\n", left+full+10, y+13, r.sense.spell(r.ratio()))
		y += row
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="13" fill="#1c1c1a">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="24" font-weight="bold">Our time (green) within the peer's (grey)</text>
%s</svg>
`, y+10, left, bars.String())
}
