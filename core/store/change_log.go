package store

import (
	"encoding/json"
	"strconv"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A changeLog collects what has to be saved.
type changeLog struct {
	runs []job.Run
	// state is nil if nothing but history is saved. Its jobs and triggers are
	// only keys until it is drained, so that many changes to one cost one write.
	state    *State
	counters Counters // as last drained
}

// run adds a line to history, or replaces the one with its ID.
func (c *changeLog) run(run job.Run) { c.runs = append(c.runs, run) }

func (c *changeLog) job(key job.Key) {
	if c.state != nil {
		c.state.Jobs[key], c.state.JobProgress[key] = nil, nil
	}
}

func (c *changeLog) health(key job.Key) {
	if c.state != nil {
		c.state.JobProgress[key] = nil
	}
}

func (c *changeLog) trigger(key job.Key) {
	if c.state != nil {
		c.state.Triggers[key], c.state.Progress[key] = nil, nil
	}
}

func (c *changeLog) progress(key job.Key) {
	if c.state != nil {
		c.state.Progress[key] = nil
	}
}

func (c *changeLog) calendar(name string, def *trigger.Calendar) {
	if c.state != nil {
		c.state.Calendars[name] = def
	}
}

func (c *changeLog) lock(name string, def *job.Lock) {
	if c.state != nil {
		c.state.Locks[name] = def
	}
}

func (c *changeLog) backfill(request job.RunID, b *Backfill) {
	if c.state != nil {
		c.state.Backfills[idKey(request)] = b
	}
}

func (c *changeLog) flow(number job.RunID, fixed *Flow) {
	if c.state != nil {
		c.state.Flows[idKey(number)] = fixed
	}
}

func (c *changeLog) turn(flow job.RunID, place int, turn *Turn) {
	if c.state != nil {
		c.state.Turns[turnKey(flow, place)] = clone(turn)
	}
}

func (c *changeLog) forgetFlow(number job.RunID, turns int) {
	c.flow(number, nil)
	for place := range turns {
		c.turn(number, place, nil)
	}
}

// audit adds an entry, in place of the one with the evicted number unless that is 0.
func (c *changeLog) audit(entry *AuditEntry, evicted int64) {
	if c.state == nil {
		return
	}
	c.state.Audit[strconv.FormatInt(entry.Number, 10)] = clone(entry)
	if evicted == 0 {
		return
	}
	key := strconv.FormatInt(evicted, 10)
	if c.state.Audit[key] != nil { // it was never saved
		delete(c.state.Audit, key)
	} else {
		c.state.Audit[key] = nil
	}
}

func (c *changeLog) pause(target job.Target, pause *Pause) {
	if c.state != nil {
		c.state.Pauses[target.String()] = pause
	}
}

func (c *changeLog) note(name, text string) {
	switch {
	case c.state == nil:
	case text == "":
		c.state.Notes[name] = nil
	default:
		c.state.Notes[name] = new(text)
	}
}

func (c *changeLog) message(number int64, m *event.Message) {
	if c.state != nil {
		c.state.Messages[idKey(job.RunID(number))] = m
	}
}

func (c *changeLog) delivery(key string, record json.RawMessage) {
	switch {
	case c.state == nil:
	case record == nil:
		c.state.Deliveries[key] = nil
	default:
		c.state.Deliveries[key] = &record
	}
}

// stateChanged reports whether more than history is unsaved.
func (c *changeLog) stateChanged(counters Counters) bool {
	state := c.state
	if state == nil {
		return false
	}
	records := len(state.JobProgress) + len(state.Progress) + len(state.Calendars) + len(state.Pauses) + len(state.Notes) +
		len(state.Locks) + len(state.Flows) + len(state.Turns) + len(state.Backfills) + len(state.Messages) + len(state.Deliveries) + len(state.Audit)
	return records > 0 || counters != c.counters
}

// Unsaved reports whether [Store.Drain] would return anything.
func (s *Store) Unsaved() bool { return len(s.changes.runs) > 0 || s.changes.stateChanged(s.counters) }

// Drain returns the lines of history and the changes since it was last called.
// The changes are nil if there are none, or if the store was not restored.
// It takes over spare, to collect the next lines in.
func (s *Store) Drain(spare []job.Run) (runs []job.Run, changed *State) {
	log := &s.changes
	runs, log.runs = log.runs, spare[:0]
	if !log.stateChanged(s.counters) {
		return runs, nil
	}
	changed, log.state = log.state, NewState()
	for key := range changed.JobProgress {
		j := s.anyJob(key)
		if j == nil {
			continue
		}
		changed.JobProgress[key] = j.progress()
		if _, redefined := changed.Jobs[key]; redefined {
			changed.Jobs[key] = new(j.definition())
		}
	}
	for key := range changed.Progress {
		e := s.anyTrigger(key)
		if e == nil {
			continue
		}
		changed.Progress[key] = e.progress()
		if _, redefined := changed.Triggers[key]; redefined {
			changed.Triggers[key] = new(e.definition())
		}
	}
	if s.counters != log.counters {
		log.counters = s.counters
		changed.Counters[countersKey] = new(s.counters)
	}
	return runs, changed
}
