package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// ErrNeedsHistory asks for [Store.Rerun] to be called again, with the flow's history.
var ErrNeedsHistory = errors.New("the flow is over, and only history has its results")

// Rerun queues a line of history to run again, with its scheduled time and its
// data, and returns the new run's ID. Unless it is to run alone, all that is
// downstream of it in its flow is decided afresh. history is that flow's lines
// in the order of [job.ByEnd], or nil if they have not been read.
func (s *Store) Rerun(run *job.Run, alone bool, history []job.Run, now series.Instant) (job.RunID, error) {
	j, err := s.index.findJob(run.Job)
	if err != nil {
		return 0, err
	}
	if run.Outcome == job.Running {
		return 0, fmt.Errorf("%w rerun: run %d is still going", job.ErrInvalid, run.ID)
	}
	extra := &ExtraRun{
		Trigger: run.Trigger, Scheduled: series.InstantOf(run.Scheduled), Attempts: Attempts{Attempt: 1}, Detached: true,
		Flow: run.Flow, Alone: alone,
	}
	if run.Flow != 0 && !alone {
		f, err := s.flows.recall(run, history)
		if err != nil {
			return 0, err
		}
		extra.Reopens, extra.Alone = f != nil, f == nil
	}
	extra.Run = s.nextRunID()
	extra.Request = Request{job.Rerun, extra.Run}
	e := s.addExtraRun(j, extra, extra.Run, trigger.Trigger{Data: run.Data}, now, now)
	if extra.Reopens && s.flows.of(e).isOpen() { // at once, before the flow goes on with the old result
		s.flows.reopen(e, now)
	}
	s.Audit.Record(Reran, runSubject(j.key, run.ID), now)
	return extra.Run, nil
}

// recall returns the flow of a run, or nil if its job has no place in it any more.
// A flow that is over gets today's steps, with the results that history has of them.
func (fs *flows) recall(run *job.Run, history []job.Run) (*flow, error) {
	s, f := fs.store, fs.byNumber[run.Flow]
	if f == nil && history == nil {
		return nil, ErrNeedsHistory
	}
	if f == nil {
		root := run.Job
		if e := s.index.trigger(run.Trigger); e != nil && e.def.IsStep() {
			root = e.extras.Root
		}
		if slices.ContainsFunc(history, func(first job.Run) bool { return first.ID == run.Flow && first.Job != root }) {
			return nil, nil
		}
		f = fs.restoreFromHistory(run, s.dependencies.graph(root), history)
	}
	if _, ok := f.placeOf(run.Job, run.Trigger); !ok {
		return nil, nil
	}
	return f, nil
}

func (fs *flows) restoreFromHistory(of *job.Run, g *graph, history []job.Run) *flow {
	fixed := &Flow{Number: of.Flow, Scheduled: series.InstantOf(of.Scheduled), Steps: g.steps}
	causes := make(map[job.RunID]Cause, len(history))
	for _, run := range history {
		causes[run.ID] = Cause{run.Job, run.ID, run.Outcome}
		if run.Job == fixed.Steps[0].Job && fixed.Data == nil {
			fixed.Data = run.Data
		}
	}
	f := fs.insert(fixed, g)
	for place, step := range f.Steps {
		fs.setTurn(f, place, Turn{Stage: final, Cause: Cause{Job: step.Job}})
	}
	for _, run := range history {
		place, ok := f.placeOf(run.Job, run.Trigger)
		if ok && run.Outcome != job.Running && !run.IsDroppedRetry() {
			fs.setTurn(f, place, Turn{Stage: final, Outcome: run.Outcome, Cause: cmp.Or(causes[run.Cause], causes[run.ID])})
		}
	}
	return f
}

// reopen makes a rerun its job's turn, and undoes what was decided downstream of
// it. If that has to wait, it returns for what.
func (fs *flows) reopen(e *triggerEntry, now series.Instant) resource {
	f, extra := fs.of(e), e.extras.ExtraRun
	room := flowRoom{fs, f.root(), true}
	if !f.isOpen() && room.free() <= 0 {
		return room
	}
	from, _ := f.placeOf(e.job.key, extra.Trigger)
	var places []int
	for place := range f.reach(from, func(*FlowStep) bool { return true }) {
		stage := f.turns[place].Stage
		if stage == underway || place == from && stage != final {
			return flowProgress{f}
		}
		places = append(places, place)
	}
	fs.moveTurn(f, from, Turn{Stage: underway, Request: extra.Request}, now.Time())
	for _, place := range places[1:] {
		fs.setTurn(f, place, Turn{Request: extra.Request})
	}
	extra.Reopens = false
	fs.store.changes.progress(e.key)
	return nil
}
