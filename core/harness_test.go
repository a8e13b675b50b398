package core_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A story is a scheduler in simulated time, on a journal that outlives it.
type story struct {
	*core.Scheduler
	t     *testing.T
	ctx   context.Context
	opts  core.Options
	disk  *disk
	begin time.Time
	skew  atomic.Int64 // of the wall clock
}

// tell runs a story on a started scheduler with that many workers. Its jobs can
// call "work", which takes as long as their data's "takes" and fails with its "fails".
func tell(t *testing.T, workers int, tale func(*story)) {
	synctest.Test(t, func(t *testing.T) {
		s := &story{t: t, ctx: t.Context(), disk: new(disk), begin: time.Now()}
		s.opts = core.Options{AcceptAll: true, Workers: workers, Logger: slog.New(slog.DiscardHandler), Boot: "first", Now: s.now}
		s.open()
		defer func() { _ = s.Shutdown(done()) }() // stories that care check for themselves
		s.must(s.Start(s.ctx))
		tale(s)
	})
}

func (s *story) now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

func (s *story) open() {
	var err error
	s.Scheduler, err = core.Open(s.ctx, &drive{disk: s.disk, mount: s.disk.mounts.Add(1)}, s.opts)
	s.must(err)
	s.Register("work", work)
}

// crash ends the scheduler with no chance to save anything, and starts another after a while.
func (s *story) crash(downtime time.Duration) {
	s.disk.mounts.Add(1)
	_ = s.Shutdown(done()) // it fails, as its journal is gone
	time.Sleep(downtime)
	s.open()
	s.must(s.Start(s.ctx))
}

func done() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func work(ctx context.Context, x job.Execution) error {
	takes, _ := time.ParseDuration(x.Data["takes"])
	if takes > 0 { // in a bubble, a timer that is due at once can crash the race detector
		select {
		case <-time.After(takes):
		case <-ctx.Done():
		}
	}
	if reason := x.Data["fails"]; reason != "" {
		return errors.New(reason)
	}
	return nil
}

func worker(key job.Key, takes string) job.Job {
	return job.Job{Key: key, Func: "work", Data: job.Data{"takes": takes}}
}

func every(seconds int) trigger.Trigger {
	return trigger.Trigger{Schedule: trigger.Every(time.Duration(seconds) * time.Second)}
}

func (s *story) at(seconds int) trigger.Trigger {
	return trigger.Trigger{Schedule: trigger.At(s.begin.Add(time.Duration(seconds) * time.Second))}
}

func (s *story) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) add(j job.Job, triggers ...trigger.Trigger) {
	s.t.Helper()
	s.must(s.Schedule(s.ctx, j, triggers...))
}

// until lets time pass up to that many seconds after the beginning.
func (s *story) until(seconds float64) {
	time.Sleep(time.Until(s.begin.Add(time.Duration(seconds * float64(time.Second)))))
	synctest.Wait()
}

func (s *story) runs() []job.Run {
	runs, err := s.History(s.ctx, journal.Query{Limit: 1 << 30})
	s.must(err)
	slices.Reverse(runs)
	return runs
}

// wantHistory checks all of history. A line is the trigger, the scheduled time,
// the times of start and finish or the count missed, the outcome and the reason.
func (s *story) wantHistory(want ...string) {
	s.t.Helper()
	var got []string
	since := func(t time.Time) string { return fmt.Sprint(t.Sub(s.begin).Round(100 * time.Millisecond).Seconds()) }
	for _, run := range s.runs() {
		when := since(run.Started) + "-" + since(run.Finished)
		switch run.Outcome {
		case job.Missed:
			when = fmt.Sprintf("×%d", run.Missed)
		case job.Running:
			when = since(run.Started) + "-"
		}
		line := fmt.Sprintf("%s@%s %s %s %s %s", string(run.Trigger), since(run.Scheduled), run.Origin, when, run.Outcome, run.Reason)
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("history is\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func (s *story) snapshot() core.Snapshot {
	snap, err := s.Snapshot(s.ctx, core.View{Rows: core.Window{Limit: 100}, Groups: core.Window{Limit: 100}, Running: 100})
	s.must(err)
	return snap
}

// wantRows checks the keys and states of all rows, in order.
func (s *story) wantRows(want string) {
	s.t.Helper()
	var got []string
	for _, row := range s.snapshot().Rows.Items {
		got = append(got, string(row.Trigger)+" "+string(row.State))
	}
	if got := strings.Join(got, ", "); got != want {
		s.t.Errorf("rows are %q, want %q", got, want)
	}
}

// A disk holds all that was ever committed.
type disk struct {
	mounts  atomic.Int64 // only the latest mount can write
	failing atomic.Bool

	mu      sync.Mutex
	records map[[2]string]journal.Record
	runs    map[job.RunID]job.Run
	outputs journal.Memory
}

type drive struct {
	*disk
	mount int64
}

func (d *drive) Commit(ctx context.Context, b *journal.Batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	empty := len(b.Records)+len(b.Runs) == 0
	if d.failing.Load() && !empty || d.mount != d.mounts.Load() {
		return errors.New("disk full")
	}
	if d.records == nil {
		d.records, d.runs = map[[2]string]journal.Record{}, map[job.RunID]job.Run{}
	}
	for _, record := range b.Records {
		key := [2]string{record.Kind, record.Key}
		if d.records[key] = record; record.Value == nil {
			delete(d.records, key)
		}
	}
	for _, run := range b.Runs {
		d.runs[run.ID] = run
	}
	return d.outputs.Commit(ctx, b)
}

func (d *drive) Load(ctx context.Context) (*journal.Batch, error) {
	runs, err := d.History(ctx, journal.Query{})
	d.mu.Lock()
	defer d.mu.Unlock()
	runs = slices.DeleteFunc(runs, func(run job.Run) bool { return run.Outcome != job.Running })
	return &journal.Batch{Records: slices.Collect(maps.Values(d.records)), Runs: runs}, err
}

// History knows only the parts of a query that the scheduler uses itself, and no limit.
func (d *drive) History(_ context.Context, q journal.Query) ([]job.Run, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	runs := slices.SortedFunc(maps.Values(d.runs), func(a, b job.Run) int { return int(b.ID - a.ID) })
	return slices.DeleteFunc(runs, func(run job.Run) bool {
		return q.ID != 0 && run.ID != q.ID || q.Flow != 0 && run.Flow != q.Flow || q.Job != "" && run.Job != q.Job ||
			q.Outcomes != nil && !slices.Contains(q.Outcomes, run.Outcome)
	}), nil
}

func (d *drive) Outputs(ctx context.Context, ids ...job.RunID) (map[job.RunID]*job.Output, error) {
	return d.outputs.Outputs(ctx, ids...)
}

func (*drive) Close() error { return nil }

// wantStarts checks how many runs have started.
func (s *story) wantStarts(want int) {
	s.t.Helper()
	got := 0
	for _, run := range s.runs() {
		if run.Outcome != job.Missed {
			got++
		}
	}
	if got != want {
		s.t.Errorf("%d runs started, want %d", got, want)
		s.wantHistory()
	}
}

func (s *story) pause(target job.Target, d time.Duration) {
	s.t.Helper()
	_, err := s.Pause(s.ctx, target, d)
	s.must(err)
}

func (s *story) runNow(key job.Key) {
	s.t.Helper()
	_, err := s.RunNow(s.ctx, key, nil)
	s.must(err)
}
