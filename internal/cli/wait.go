package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/signal"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// A request is a run, a rerun or a backfill that has been queued by hand.
type request struct {
	id  job.RunID
	job job.Key
	// flow is set for a rerun in a flow, whose result is that of the whole flow.
	flow job.RunID
}

// checkCanWait refuses --wait before anything is queued, if nothing would run.
func checkCanWait(ctx context.Context, s session, what string) error {
	if !s.live() || statusOf(ctx, s).Mode == core.Stopping {
		return fmt.Errorf("%s was not run: %w to wait for", what, host.ErrNoScheduler)
	}
	return nil
}

// await prints the output of each run that a request sets off, until none is to
// come. It fails unless the final result is a success.
func (a *app) await(ctx context.Context, s session, r request) error {
	ctx, release := signal.NotifyContext(ctx, stopSignals...)
	defer release()
	s.Conn = &patientConn{Conn: s.Conn, app: a, request: r.id}
	defer s.Close()
	w := waiter{app: a, session: s, request: r, failures: failures{}}
	err := w.follow(ctx)
	switch {
	case ctx.Err() == nil:
		return err
	case w.several || w.flow != 0 || len(w.failures) > 0:
		return errors.New("stopped watching, but the work goes on: 'belfry ls' shows it, and 'belfry kill KEY' stops a job's part")
	}
	return fmt.Errorf("stopped watching, but run %d goes on: 'belfry kill %[1]d' stops it", cmp.Or(w.last, r.id))
}

// flowPoll lets short steps gather, since following each as it runs would slow them down.
const flowPoll = 30 * time.Millisecond

// A waiter follows one request.
type waiter struct {
	*app
	session  session
	request  request
	failures failures

	last      job.RunID // the latest run that has been shown
	flow      job.RunID // that run's
	explained bool      // why nothing has followed it
	several   bool      // it has seen more than the attempts at one fire
	loss      error     // of output
}

func (w *waiter) follow(ctx context.Context) error {
	for wait := fastestPoll; ; {
		began := time.Now()
		// This comes first: what is no longer pending has all its runs in history.
		pending, err := w.session.Pending(ctx, w.request.id)
		if err != nil {
			return err
		}
		runs, err := allRuns(ctx, w.session, journal.Query{Request: w.request.id, After: w.last})
		if err != nil {
			return err
		}
		for i := range slices.Backward(runs) {
			if err := w.show(ctx, &runs[i]); err != nil {
				return err
			}
		}
		switch {
		case !pending:
			return w.verdict(ctx)
		case len(runs) > 0 && w.several:
			wait = max(flowPoll-time.Since(began), fastestPoll)
		case len(runs) > 0:
			wait = fastestPoll
		case wait == slowestPoll:
			w.explainDelay(ctx)
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
		wait = min(2*wait, slowestPoll)
	}
}

// explainDelay says once what holds up the flow's next step, such as a pause or a lock.
func (w *waiter) explainDelay(ctx context.Context) {
	if w.explained || w.flow == 0 {
		return
	}
	w.explained = true
	view := core.View{Filter: fmt.Sprint("#", w.flow), Rows: core.Window{Limit: linesShown}}
	snapshot, _ := w.session.Snapshot(ctx, view) // the next read reports a failure
	for _, row := range snapshot.Rows.Items {
		reason := wording.Reason(&row, &snapshot.Status, clockAt(snapshot.Status.Now))
		if row.Step && row.Flow == w.flow && (row.Pause != nil || row.Wait != nil) {
			w.say("==> %s: %s", wording.Key(row.Job), reason)
		}
	}
}

// show prints a run's output until it ends. The run that was asked for has no
// heading, so that a lone command reads as if it had been typed.
func (w *waiter) show(ctx context.Context, run *job.Run) error {
	w.last, w.flow, w.explained = run.ID, run.Flow, false
	w.several = w.several || run.Job != w.request.job || run.Origin == job.Backfill
	if run.Outcome.Started() {
		if run.ID != w.request.id && !w.json {
			w.say("==> %s", wording.Heading(run, clockAt(time.Now())))
		}
		_, err := w.copyOutput(ctx, w.session, run.ID, true)
		if errors.Is(err, errOutputLost) { // the result is still to be waited for
			w.loss, err = cmp.Or(w.loss, err), nil
		}
		if err == nil && run.Outcome == job.Running {
			run, err = runByID(ctx, w.session, run.ID)
		}
		if err != nil {
			return err
		}
		w.loss = cmp.Or(w.loss, checkOutputKept(run))
	}
	w.failures.note(run)
	if w.json {
		return cmp.Or(w.out.object(runObject(run)), w.out.Flush())
	}
	if run.Outcome == job.OK {
		return nil
	}
	more, err := w.session.Pending(ctx, w.request.id)
	if more || w.several {
		w.say("==> %s", wording.Ended(run))
	}
	return err
}

// verdict returns the request's final result. A lone command's exit code is passed on.
func (w *waiter) verdict(ctx context.Context) error {
	if w.last == 0 {
		return fmt.Errorf("run %d: %w", w.request.id, core.ErrNoRun)
	}
	if w.request.flow != 0 {
		runs, err := flowRuns(ctx, w.session, w.request.flow)
		if err != nil {
			return err
		}
		for i := range runs {
			w.failures.note(&runs[i])
		}
	}
	failed := slices.SortedFunc(maps.Values(w.failures), func(a, b *job.Run) int { return cmp.Compare(a.ID, b.ID) })
	if len(failed) == 0 {
		return w.loss
	}
	first, code := failed[0], exitFailure
	cause := wording.Ended(first)
	if len(failed) > 1 {
		cause += fmt.Sprintf("; and %s did not succeed", plural.Count(len(failed)-1, "other"))
	}
	if !w.several && first.Request == w.request.id && first.Exit != nil && first.Exit.Code > 0 {
		code = first.Exit.Code
	}
	return &exitError{code, errors.Join(errors.New(cause), w.loss)}
}

// failures holds the latest attempt at each fire that has not succeeded.
type failures map[fireID]*job.Run

// A fireID is what the attempts at one fire share.
type fireID struct {
	flow         job.RunID
	job, trigger job.Key
	scheduled    int64
}

// note takes runs in the order in which they ended. A skip is no failure: if one
// caused it, that counts.
func (f failures) note(run *job.Run) {
	fire := fireID{run.Flow, run.Job, run.Trigger, run.Scheduled.UnixNano()}
	switch {
	case run.Outcome == job.OK || run.Outcome == job.Skipped:
		delete(f, fire)
	case run.Outcome != job.Running && !run.IsDroppedRetry():
		f[fire] = run
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
