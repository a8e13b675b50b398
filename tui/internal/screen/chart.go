package screen

import "math"

var levels = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

const eighths = len(levels) - 1

// Level returns a block as high as share, from 0 to 1, and never an empty one.
func Level(share float64) string { return levels[max(1, steps(share, eighths))] }

// steps scales a share to 0..n. Only nothing is 0.
func steps(share float64, n int) int {
	if !(share > 0) {
		return 0
	}
	return max(1, int(math.Round(min(share, 1)*float64(n))))
}

// Bar fills column x from the bottom, as high as share.
func (a Area) Bar(x int, share float64, style Style) {
	left := steps(share, a.Height()*eighths)
	if left == 0 {
		a.Print(x, a.Height()-1, Faint.Text(levels[1]))
	}
	for y := a.Height() - 1; left > 0; y, left = y-1, left-eighths {
		a.Print(x, y, style.Text(levels[min(left, eighths)]))
	}
}

// Gauge fills row y from the left, as far as share.
func (a Area) Gauge(y int, share float64, style Style) {
	a.Rows(y, 1).Fill(Faint.Text("─"))
	a.Sub(0, y, steps(share, a.Width()), 1).Fill(style.Text("━"))
}
