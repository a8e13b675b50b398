package grid

import (
	"slices"
	"strings"
)

// maxTracks bounds the width of a graph. Whatever finds no free track shares the last.
const maxTracks = 5

// A Branching is one row of a graph.
type Branching struct {
	Left, Right string // of the row's node
	Below       string // the lines that go on, for a row that spaces this one from the next
}

// A graph draws dependencies one row at a time, as a version control log draws
// branches. A track is a vertical line, from steps that are drawn to followers that are not yet.
type graph struct {
	edges   [maxTracks]int // that have yet to reach their followers; a track is free at 0
	trackOf []int          // by step
}

// draw adds a step, which has a number of followers.
func (g *graph) draw(step int, upstreams []int, followers int) Branching {
	var joins [maxTracks]bool
	for _, upstream := range upstreams {
		joins[g.trackOf[upstream]] = true
		g.edges[g.trackOf[upstream]]--
	}
	node := g.choose(joins)
	g.trackOf[step], joins[node] = node, true
	g.edges[node] += followers
	return g.lines(joins, node)
}

// choose returns a step's track: one that ends at it, or else a free one.
func (g *graph) choose(joins [maxTracks]bool) int {
	for i, edges := range g.edges {
		if edges == 0 && joins[i] {
			return i
		}
	}
	free := slices.Index(g.edges[:], 0)
	if free >= 0 {
		return free
	}
	return maxTracks - 1
}

// lines draws a row: a horizontal line across the tracks that join it, and the others passing by.
func (g *graph) lines(joins [maxTracks]bool, node int) Branching {
	first, last := slices.Index(joins[:], true), node
	for i := range joins {
		if joins[i] {
			last = i
		}
	}
	var glyphs, below []string
	for i, edges := range g.edges {
		down := " "
		if edges > 0 {
			down = "│"
		}
		below = append(below, down)
		across := " "
		if first <= i && i < last {
			across = "─"
		}
		glyph := across
		switch {
		case joins[i]:
			glyph = junction(edges > 0, i > first, i < last)
		case edges > 0:
			glyph = down
		}
		glyphs = append(glyphs, glyph, across)
	}
	right := strings.Join(glyphs[2*node+1:], "")
	return Branching{strings.Join(glyphs[:2*node], ""), strings.TrimRight(right, " "), strings.TrimRight(strings.Join(below, " "), " ")}
}

// junction returns where a line from above meets the horizontal one.
func junction(goesOn, toLeft, toRight bool) string {
	glyphs := [...]string{"╰", "╯", "┴"}
	if goesOn {
		glyphs = [...]string{"├", "┤", "┼"}
	}
	switch {
	case toLeft && toRight:
		return glyphs[2]
	case toLeft:
		return glyphs[1]
	}
	return glyphs[0]
}
