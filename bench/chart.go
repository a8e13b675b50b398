package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth = 760
	plotLeft   = 130
	plotWidth  = 470
	plotTop    = 44
	rowHeight  = 26
)

// chart draws the ratios as SVG: bars from 1x on a logarithmic scale, with a mark at each target.
func chart(rows []row) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Ratio == nil })
	low, high := 0.0, 1.0 // powers of ten
	for _, r := range rows {
		low, high = min(low, math.Log10(*r.Ratio)), max(high, math.Log10(max(*r.Ratio, r.Target)))
	}
	x := func(ratio float64) float64 { return plotLeft + plotWidth*(math.Log10(ratio)-low)/(high-low) }
	bottom := plotTop + rowHeight*len(rows)

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#24292f">`, chartWidth, bottom+32)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="%d" y="24" font-weight="bold">Times better than the best peer (log scale; a black mark is the target)</text>`, plotLeft)
	for power := math.Ceil(low); power <= high; power++ {
		ratio := math.Pow(10, power)
		draw(`<path d="M%.1f %dV%d" stroke="#d0d7de"/>`, x(ratio), plotTop, bottom)
		draw(`<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, x(ratio), bottom+18, times(ratio))
	}
	for i, r := range rows {
		y, colour := plotTop+rowHeight*i, "#2da44e"
		if *r.Ratio < 1 {
			colour = "#cf222e"
		} else if r.short() {
			colour = "#d4a72c"
		}
		from, to := x(min(1, *r.Ratio)), x(max(1, *r.Ratio))
		draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, plotLeft-10, y+17, r.Workload)
		draw(`<rect x="%.1f" y="%d" width="%.1f" height="16" fill="%s"/>`, from, y+5, to-from, colour)
		if r.Target > 0 {
			draw(`<path d="M%.1f %dv22" stroke="#24292f" stroke-width="2"/>`, x(r.Target), y+2)
		}
		draw(`<text x="%d" y="%d">%s %s</text>`, plotLeft+plotWidth+12, y+17, times(*r.Ratio), r.Peer)
	}
	draw(`</svg>`)
	return svg.String()
}
