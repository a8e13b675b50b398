package tui

import (
	"context"
	"errors"
	"image"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
)

// A timeline is worked out again after forecastLife or, if that is longer, after
// forecastThrift times what it took: an open one costs a hundredth of a core at most.
const (
	forecastLife   = 10 * time.Second
	forecastThrift = 100
)

// A horizon is how far a timeline looks.
type horizon struct {
	name   string
	length time.Duration
}

var horizons = []horizon{{"day", 24 * time.Hour}, {"week", 7 * 24 * time.Hour}, {"hour", time.Hour}}

// timeline is the page of what is to fire, by group, and of the load that it
// will put on the pool.
type timeline struct {
	horizon int // in horizons
	columns int
	cursor  int // a column
	lanes   list.List[core.Lane, string]
	grid    image.Rectangle // where the lanes' cells were last drawn

	forecast core.Timeline
	err      error
	asked    forecastKey
	expires  time.Time
	cancel   context.CancelFunc // set while a forecast is being worked out
}

// A forecastKey holds what the user has chosen of a forecast.
type forecastKey struct{ horizon, columns, workers int }

func newTimeline() *timeline {
	return &timeline{lanes: list.New(func(l core.Lane) string { return l.Group })}
}

func (t *timeline) scope() scope          { return inTimeline }
func (t *timeline) height() int           { return t.lanes.Height() }
func (t *timeline) move(_ *model, by int) { shift(&t.lanes, by) }
func (t *timeline) step(by int)           { t.cursor = max(0, min(t.cursor+by, len(t.forecast.Load)-1)) }

func (t *timeline) pick() subject {
	if lane := t.lanes.Selected(); lane != nil && t.cursor < len(t.forecast.Load) {
		return subject{key: lane.Cells[t.cursor].First}
	}
	return subject{}
}

func (t *timeline) click(_ *model, point image.Point) {
	if point.In(t.grid) {
		t.step(point.X - t.grid.Min.X - t.cursor)
		t.lanes.Move(point.Y - t.grid.Min.Y - t.lanes.Row())
	}
}

func (t *timeline) nextHorizon(m *model) {
	t.horizon = (t.horizon + 1) % len(horizons)
	t.close()
	*t = timeline{horizon: t.horizon, columns: t.columns, lanes: t.lanes}
	m.reload()
}

func (t *timeline) nextWait(m *model) {
	columns := len(t.forecast.Load)
	for by := 1; by <= columns; by++ {
		column := (t.cursor + by) % columns
		if i := slices.IndexFunc(t.forecast.Lanes, func(l core.Lane) bool { return l.Cells[column].Waits > 0 }); i >= 0 {
			t.cursor = column
			t.lanes.Move(i - t.lanes.Cursor())
			return
		}
	}
	m.say("No fire is expected to wait for a worker.")
}

func (t *timeline) close() {
	if t.cancel != nil {
		t.cancel()
	}
}

// query leaves the forecast to a call of its own: it may take long, and must
// not hold up the clock or the keys.
func (t *timeline) query(m *model) query {
	return query{apply: func(s core.Snapshot) {
		key := forecastKey{t.horizon, t.columns, s.Status.Workers}
		if key == t.asked && (t.cancel != nil || time.Now().Before(t.expires)) {
			return
		}
		t.close()
		t.asked = key
		began, span := time.Now(), core.Span{From: s.Status.Now, Until: s.Status.Now.Add(horizons[t.horizon].length)}
		work := func(ctx context.Context) (core.Timeline, error) { return m.control.Timeline(ctx, span, key.columns) }
		t.cancel = background(m, work, func(forecast core.Timeline, err error) {
			if key != t.asked || errors.Is(err, context.Canceled) {
				return
			}
			t.cancel, t.err = nil, err
			t.expires = time.Now().Add(max(forecastLife, forecastThrift*time.Since(began)))
			if err == nil {
				t.forecast = forecast
				t.lanes.Load(forecast.Lanes, 0, len(forecast.Lanes))
				t.step(0)
			}
		})
	}}
}

// timeOf returns when a column starts.
func (t *timeline) timeOf(column int) time.Time {
	span := t.forecast.Span
	return span.From.Add(span.Until.Sub(span.From) / time.Duration(len(t.forecast.Load)) * time.Duration(column))
}

// unknown reports whether a column lies beyond where the forecast gave up.
func (t *timeline) unknown(column int) bool {
	return !t.forecast.CutOff.IsZero() && t.timeOf(column).After(t.forecast.CutOff)
}
