// Package tables is what the SQL journals share: how runs become rows, how a
// page of history is read, and which rows are pruned. Its SQL is the part that
// SQLite and PostgreSQL have in common.
//
// Each journal creates these tables, and these indexes on runs:
//
//	records (kind, key, value)
//	runs    (id, job, trigger_key, trigger_group, outcome, started, size, body)
//	outputs (id, job, size, total, head, tail), with an index on (job, id, size)
//
//	(job, id, size, outcome)     where outcome <> 'running'
//	(trigger_key, id)            where outcome <> 'running' and trigger_key is not null
//	(trigger_group, outcome, id) where outcome <> 'running'
//	(outcome, id)                where outcome <> 'ok'
//
// A start so touches one small index, and a finish one page that is not at the
// end of a tree. Users' text is stored as bytes, since it may hold anything.
package tables

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

// rowOverhead is about what a row and its index entries take beyond their text.
const rowOverhead = 64

// A Run is a row of the runs table.
type Run struct {
	ID      int64
	Job     []byte // "name/group", so that one index finds a job or a name
	Trigger []byte // nil if it is the job's key, which spares an index entry
	Group   []byte // the trigger's
	Outcome string
	Started int64 // Unix seconds
	Size    int64
	Body    []byte // the whole run
}

// An Output is a row of the outputs table.
type Output struct {
	ID          int64
	Job         []byte
	Size, Total int64
	Head, Tail  []byte
}

// Rows returns the rows that b writes, one for each ID, in the order of IDs' last mention.
func Rows(b *journal.Batch) (runs []Run, outputs []Output) {
	runs = make([]Run, 0, len(b.Runs))
	seen := make(map[job.RunID]bool, len(b.Runs))
	for i := len(b.Runs) - 1; i >= 0; i-- {
		run := &b.Runs[i]
		if seen[run.ID] {
			continue
		}
		seen[run.ID] = true
		row := runRow(run)
		runs = append(runs, row)
		if out := b.Outputs[run.ID]; out != nil && out.Total > 0 {
			size := rowOverhead + 2*len(row.Job) + len(out.Head) + len(out.Tail)
			outputs = append(outputs, Output{row.ID, row.Job, int64(size), out.Total, out.Head, out.Tail})
		}
	}
	slices.Reverse(runs)
	slices.Reverse(outputs)
	return runs, outputs
}

func runRow(run *job.Run) Run {
	row := Run{
		ID:      int64(run.ID),
		Job:     jobColumn(run.Job),
		Group:   []byte(run.Trigger.Group()),
		Outcome: string(run.Outcome),
		Started: run.Started.Unix(),
		Body:    encode(run),
	}
	if run.Trigger != run.Job {
		row.Trigger = triggerColumn(run.Trigger)
	}
	row.Size = int64(rowOverhead + 2*(len(row.Job)+len(row.Trigger)+len(row.Group)) + len(row.Body))
	return row
}

func jobColumn(key job.Key) []byte { return []byte(key.Name() + "/" + key.Group()) }

// triggerColumn is never empty, which a driver might store as null.
func triggerColumn(key job.Key) []byte { return []byte(key.Group() + "/" + key.Name()) }

// encode packs a run. One value binds several times faster than a column for each field.
func encode(run *job.Run) []byte {
	b := make([]byte, 0, 128)
	for _, text := range [...]string{string(run.Job), string(run.Trigger), string(run.Origin), string(run.Outcome), run.Reason, run.Node, run.Process} {
		b = append(binary.AppendVarint(b, int64(len(text))), text...)
	}
	for _, t := range [...]time.Time{run.Scheduled, run.Started, run.Finished} {
		b = appendInts(b, t.Unix(), int64(t.Nanosecond()))
	}
	b = appendInts(b, int64(run.ID), int64(run.Attempt), int64(run.Late), int64(run.Missed))
	if exit := run.Exit; exit != nil {
		b = appendInts(b, int64(exit.Code), int64(exit.CPU), exit.PeakMemory)
	}
	return b
}

func appendInts(b []byte, ints ...int64) []byte {
	for _, n := range ints {
		b = binary.AppendVarint(b, n)
	}
	return b
}

func decode(body []byte) (job.Run, error) {
	d := decoder{rest: bytes.NewBuffer(body)}
	run := job.Run{
		Job: job.Key(d.text()), Trigger: job.Key(d.text()), Origin: job.Origin(d.text()), Outcome: job.Outcome(d.text()),
		Reason: d.text(), Node: d.text(), Process: d.text(),
		Scheduled: d.time(), Started: d.time(), Finished: d.time(),
		ID: job.RunID(d.int()), Attempt: int(d.int()), Late: time.Duration(d.int()), Missed: int(d.int()),
	}
	if d.rest.Len() > 0 {
		run.Exit = &job.Exit{Code: int(d.int()), CPU: time.Duration(d.int()), PeakMemory: d.int()}
	}
	if d.damaged {
		return job.Run{}, errors.New("a run in history is damaged")
	}
	return run, nil
}

type decoder struct {
	rest    *bytes.Buffer
	damaged bool
}

func (d *decoder) int() int64 {
	n, err := binary.ReadVarint(d.rest)
	d.damaged = d.damaged || err != nil
	return n
}

func (d *decoder) text() string {
	n := d.int()
	if n < 0 || n > int64(d.rest.Len()) {
		d.damaged = true
		return ""
	}
	return string(d.rest.Next(int(n)))
}

func (d *decoder) time() time.Time {
	if t := time.Unix(d.int(), d.int()); !t.IsZero() {
		return t
	}
	return time.Time{}
}
