package store

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// checkFromEnd checks that no chain has ended: each has a slot, or a reason to have none.
func (r *harness) checkFromEnd() {
	r.t.Helper()
	awaiting := 0
	for e := range r.index.entries() {
		_, listed := r.fromEnd.awaiting[e]
		awaits := e.read().AwaitsEnd
		awaiting += count(awaits)
		r.check(listed == awaits && (!awaits || e.due == 0), "trigger %s awaits an end (%v, listed %v), and is due at %d", e.key, awaits, listed, e.due)
		spent := e.status == completed || e.def.Times != 0 && int(e.cursor.Fired) >= e.def.Times
		r.check(!e.def.FromEnd || awaits || spent || e.due != 0, "the chain of trigger %s has ended", e.key)
	}
	r.check(awaiting == len(r.fromEnd.awaiting), "%d triggers await an end, and %d are listed", awaiting, len(r.fromEnd.awaiting))
}

func (m *machine) checkNoneAwaitsInVain() {
	for e := range m.fromEnd.awaiting {
		busy := e.job.isRunning() || m.flows.open[e.job.key].len() > 0
		for other := range e.job.entries() {
			busy = busy || !other.isTrigger()
		}
		m.check(busy, "trigger %s awaits the end of nothing", e.key)
	}
}

// checkNotDoubled checks that a chain has no other run going, even of a concurrent job.
func (m *machine) checkNotDoubled(fire *dispatch.Fire) {
	if fire.Origin != job.Scheduled || !m.Runs.of(fire).entry.def.FromEnd {
		return
	}
	for _, other := range m.fires {
		doubled := other.Origin == job.Scheduled && other.Trigger == fire.Trigger && m.Runs.of(other).job == m.Runs.of(fire).job
		m.check(!doubled, "run %d doubles run %d", fire.ID, other.ID)
	}
}

// A poller is a job that rests for a minute between runs. Its first is due at second 60.
type poller struct {
	*harness
	job     job.Job
	trigger trigger.Trigger
}

func newPoller(t *testing.T, edit func(*poller)) *poller {
	p := &poller{
		harness: newHarness(t), job: job.Job{Key: "poll"},
		trigger: trigger.Trigger{Key: "poll", Job: "poll", Schedule: trigger.Every(time.Minute), FromEnd: true},
	}
	edit(p)
	p.apply()
	return p
}

func (p *poller) apply() {
	p.must(p.Apply(&Change{Existing: Update, Definitions: Definitions{Jobs: []job.Job{p.job}, Triggers: []trigger.Trigger{p.trigger}}}, p.now))
}

func (p *poller) at(n int) *poller {
	p.now = second(n)
	p.Settle(p.now)
	p.Maintain(p.now, true)
	return p
}

func (p *poller) fireOne() *dispatch.Fire {
	p.t.Helper()
	fires := p.fireDue(9)
	p.check(len(fires) == 1, "%d runs start at %v, want one", len(fires), p.now.Sub(epoch))
	return fires[0]
}

// wantNext takes 0 for no slot.
func (p *poller) wantNext(n int) {
	p.t.Helper()
	var want series.Instant
	if n != 0 {
		want = second(n)
	}
	got := p.index.trigger("poll").due
	p.check(got == want, "the next fire is at %v, want %v", got.Time().UTC(), want.Time().UTC())
	p.checkInvariants()
}

func (p *poller) wantMissed(want int) {
	p.t.Helper()
	got := 0
	for _, run := range p.runs() {
		got += run.Missed
	}
	p.check(got == want, "%d fires were missed, want %d", got, want)
}

func (p *poller) addStep() {
	step := trigger.Trigger{Key: "step", Job: "step", After: []string{"poll"}}
	p.must(p.Apply(&Change{Definitions: Definitions{Jobs: []job.Job{{Key: "step"}}, Triggers: []trigger.Trigger{step}}}, p.now))
}

func TestIntervalCountsFromTheEndOfARun(t *testing.T) {
	plain := func(*poller) {}
	retrying := func(p *poller) { p.job.Retries, p.job.Backoff = 1, 5*time.Minute }
	for name, story := range map[string]struct {
		edit func(*poller)
		tell func(p *poller, first *dispatch.Fire)
	}{
		"a long run is neither a miss nor overdue": {func(p *poller) { p.trigger.Misfire = trigger.Skip }, func(p *poller, first *dispatch.Fire) {
			p.at(900).wantNext(0)
			p.check(!p.index.job("poll").health.Overdue, "it is overdue")
			p.end(first, job.Failed, job.Proceed)
			p.wantNext(960)
			p.wantMissed(0)
		}},
		"a concurrent job is killed": {func(p *poller) { p.job.Concurrent = true }, func(p *poller, first *dispatch.Fire) {
			p.check(len(p.at(500).fireDue(9)) == 0, "it fired beside its run")
			p.end(first, job.Killed, job.Proceed)
			p.wantNext(560)
		}},
		"a crash": {plain, func(p *poller, _ *dispatch.Fire) {
			adopted := p.at(200).restart()
			p.at(201).end(adopted[0], job.Interrupted, job.Proceed)
			p.wantNext(261)
		}},
		"a result that comes late": {plain, func(p *poller, first *dispatch.Fire) {
			p.at(100).Complete(&dispatch.Result{Fire: first, Outcome: job.OK, Started: first.Fired, Finished: second(70)}, p.now)
			p.wantNext(130)
		}},
		"a retry": {retrying, func(p *poller, first *dispatch.Fire) {
			p.end(first, job.Failed, job.Proceed)
			p.restart()
			p.at(300).wantNext(0)
			retry := p.at(400).fireOne()
			p.at(410).end(retry, job.OK, job.Proceed)
			p.wantNext(470)
		}},
		"a retry is skipped": {retrying, func(p *poller, first *dispatch.Fire) {
			p.end(first, job.Failed, job.Proceed)
			p.must(p.SkipNext("poll#1", p.now))
			p.at(61).wantNext(121)
		}},
		"a pause owes one fire": {func(p *poller) { p.trigger.Misfire = trigger.CatchUp }, func(p *poller, first *dispatch.Fire) {
			_, err := p.Pause(job.Target{Job: "poll"}, time.Hour, p.now)
			p.must(err)
			p.end(first, job.OK, job.Proceed)
			p.end(p.at(4000).fireOne(), job.OK, job.Proceed)
			p.wantNext(4060)
			p.wantMissed(0)
		}},
		"a skip, and a misfire": {func(p *poller) { p.trigger.Misfire = trigger.Skip }, func(p *poller, first *dispatch.Fire) {
			p.end(first, job.OK, job.Proceed)
			p.must(p.SkipNext("poll", p.now))
			p.wantNext(180)
			p.at(1000).fireDue(9)
			p.wantNext(1020)
			p.wantMissed(2)
		}},
		"an edit of the interval": {func(p *poller) { p.job.Concurrent = true }, func(p *poller, first *dispatch.Fire) {
			p.trigger.Schedule = trigger.Every(time.Second)
			p.apply()
			p.at(300).wantNext(0)
			p.end(first, job.OK, job.Proceed)
			p.wantNext(301)
		}},
		"a manual run": {plain, func(p *poller, first *dispatch.Fire) {
			p.end(first, job.OK, job.Proceed)
			_, err := p.at(100).RunNow("poll", nil, false, p.now)
			p.must(err)
			manual := p.fireOne()
			p.at(500).end(manual, job.OK, job.Proceed)
			p.wantNext(560)
			p.wantMissed(0)
		}},
		"times counts runs": {func(p *poller) { p.trigger.Times = 2 }, func(p *poller, first *dispatch.Fire) {
			p.at(900).end(first, job.OK, job.Proceed)
			p.end(p.at(960).fireOne(), job.OK, job.Proceed)
			p.check(p.index.trigger("poll") == nil, "it outlives its last run")
		}},
		"the end comes during a run": {func(p *poller) { p.trigger.End = second(500).Time() }, func(p *poller, first *dispatch.Fire) {
			p.at(450).end(first, job.OK, job.Proceed)
			p.check(p.index.trigger("poll") == nil, "it outlives its end")
		}},
		"excluded hours": {plain, func(p *poller, first *dispatch.Fire) {
			hours := trigger.Calendar{Name: "c", Zone: time.UTC, Outside: &trigger.Hours{From: 9 * time.Hour, To: 17 * time.Hour}}
			p.must(p.Apply(&Change{Definitions: Definitions{Calendars: []trigger.Calendar{hours}}}, p.now))
			p.trigger.Calendar = "c"
			p.apply()
			p.wantNext(0)
			p.at(77).end(first, job.OK, job.Proceed)
			p.wantNext(9 * 3600)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPoller(t, story.edit)
			story.tell(p, p.at(60).fireOne())
		})
	}
}

func TestIntervalOfARootCountsFromTheEndOfItsFlow(t *testing.T) {
	p := newPoller(t, func(*poller) {})
	p.addStep()
	p.end(p.at(60).fireOne(), job.OK, job.Proceed)
	step := p.fireOne()
	p.at(400).wantNext(0)
	p.end(step, job.Failed, job.Proceed)
	p.wantNext(460)

	_, err := p.Pause(job.Target{Job: "step"}, 0, p.now)
	p.must(err)
	p.end(p.at(460).fireOne(), job.OK, job.Proceed)
	p.wantNext(520) // a paused step does not hold its root
}

func TestGateMissesOneFireOfAChainAtATime(t *testing.T) {
	p := newPoller(t, func(p *poller) {
		p.must(p.Apply(&Change{Definitions: Definitions{Jobs: []job.Job{{Key: "never", Durable: true}}}}, p.now))
		p.trigger.After = []string{"never"}
	})
	p.at(60).fireDue(9)
	p.at(120).fireDue(9)
	p.wantNext(120)
	p.at(1000).fireDue(9)
	p.wantNext(1020)
	p.wantMissed(2)
}
