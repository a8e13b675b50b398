package tables

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// pruneStep is how many rows one deletion takes on, if commits are few.
	pruneStep = 500
	// pruneEvery is how often history is looked over even though it hardly grows.
	pruneEvery = 24 * time.Hour
)

// A Pruner keeps history within its limits. It works in the background, once
// enough has been written to pay for a survey, and deletes in short steps. It
// never touches a running run.
type Pruner struct {
	limits         Limits
	reader, writer *sql.DB
	wake           chan struct{}

	mu       sync.Mutex
	written  tally     // since the last survey began
	enough   int64     // the rows that call for the next one
	surveyed time.Time // zero before the first
}

type tally struct{ rows, runBytes, outputBytes int64 }

// NewPruner returns a pruner that surveys through reader and deletes through writer.
func NewPruner(reader, writer *sql.DB, limits Limits) *Pruner {
	return &Pruner{limits: limits, reader: reader, writer: writer, wake: make(chan struct{}, 1)}
}

// Run prunes until ctx is done. It tells of each pass that fails, which the next makes up for.
func (p *Pruner) Run(ctx context.Context, failed func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
			if err := p.prune(ctx); err != nil && ctx.Err() == nil {
				failed(err)
			}
		}
	}
}

// Wrote tells the pruner of a commit.
func (p *Pruner) Wrote(runs []Run, outputs []Output) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := &p.written
	for i := range runs {
		if runs[i].Outcome != "running" {
			w.rows++
			w.runBytes += runs[i].Size
		}
	}
	for i := range outputs {
		w.outputBytes += outputs[i].Size
	}
	if w.rows > p.enough || w.runBytes > p.limits.RunBytes/4 || w.outputBytes > p.limits.OutputBytes/4 ||
		w.rows > 0 && time.Since(p.surveyed) > pruneEvery {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *Pruner) prune(ctx context.Context) error {
	p.mu.Lock()
	p.written, p.surveyed, p.enough = tally{}, time.Now(), max(p.enough, p.limits.Runs/4)
	p.mu.Unlock()
	select {
	case <-p.wake: // asked for by writes that this survey sees
	default:
	}

	// The horizon follows the last old run, rather than being the first that is not
	// old: a run before that one may end, or arrive, between here and the survey.
	var horizon int64
	err := p.reader.QueryRowContext(ctx, `SELECT coalesce((SELECT id + 1 FROM runs WHERE started < $1 AND id <
		(SELECT id FROM runs WHERE started >= $1 AND coalesce(outcome, outcome) <> 'running' ORDER BY id LIMIT 1)
		ORDER BY id DESC LIMIT 1), 0)`,
		time.Now().Add(-p.limits.Idle).Unix()).Scan(&horizon)
	if err != nil {
		return err
	}
	ids, kept, err := p.excess(ctx, "runs WHERE "+finished, p.limits.RunBytes, horizon)
	if err != nil {
		return err
	}
	p.mu.Lock()
	p.enough = max(kept, p.limits.Runs) / 4
	p.mu.Unlock()
	if err := p.delete(ctx, ids, "outputs", "runs"); err != nil {
		return err
	}
	if ids, _, err = p.excess(ctx, "outputs WHERE true", p.limits.OutputBytes, 0); err != nil {
		return err
	}
	return p.delete(ctx, ids, "outputs")
}

// excess returns the IDs of the rows that are over the limits, and counts the others.
func (p *Pruner) excess(ctx context.Context, from string, budget, horizon int64) (ids []int64, kept int64, err error) {
	jobs, err := collect(ctx, p.reader, func(rows *sql.Rows) (u usage, err error) {
		err = rows.Scan(&u.job, &u.rows, &u.bytes, &u.newest)
		u.forget = u.newest < horizon
		return u, err
	}, `SELECT job, count(*), CAST(sum(size) AS bigint), max(id) FROM `+from+` GROUP BY job`)
	if err != nil {
		return nil, 0, err
	}
	part := share(jobs, budget)
	for _, u := range jobs {
		if ids, err = p.trim(ctx, from, &u, part, ids); err != nil {
			return nil, 0, err
		}
		kept += u.rows
	}
	slices.Sort(ids)
	return ids, kept, nil
}

// trim appends a job's oldest rows to ids, and takes them off u, until it is within its limits.
func (p *Pruner) trim(ctx context.Context, from string, u *usage, part int64, ids []int64) ([]int64, error) {
	over := func() bool { return u.forget && u.rows > 0 || u.rows > p.limits.Runs || u.bytes > part && u.rows > 1 }
	if !over() {
		return ids, nil
	}
	rows, err := p.reader.QueryContext(ctx, `SELECT id, size FROM `+from+` AND job >= $1 AND (job, id) <= ($1, $2) ORDER BY job, id`, u.job, u.newest)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for over() && rows.Next() {
		var id, size int64
		if err := rows.Scan(&id, &size); err != nil {
			return nil, err
		}
		ids, u.rows, u.bytes = append(ids, id), u.rows-1, u.bytes-size
	}
	return ids, rows.Err()
}

// delete removes rows in steps, each of which outdoes what was committed since
// the last: it takes turns with commits, and must not fall behind them.
func (p *Pruner) delete(ctx context.Context, ids []int64, tables ...string) error {
	for seen := p.rowsWritten(); len(ids) > 0; {
		now := p.rowsWritten()
		step := min(int64(len(ids)), pruneStep+2*(now-seen))
		var list []byte
		for _, id := range ids[:step] {
			list = strconv.AppendInt(append(list, ','), id, 10)
		}
		var script strings.Builder
		for _, table := range tables {
			fmt.Fprintf(&script, "DELETE FROM %s WHERE id IN (%s);", table, list[1:])
		}
		if _, err := p.writer.ExecContext(ctx, script.String()); err != nil {
			return err
		}
		ids, seen = ids[step:], now
	}
	return nil
}

func (p *Pruner) rowsWritten() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.written.rows
}
