package engine

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A task is a run on its way to a node and back. The leader inserts it with the
// fire's commit, and deletes it with the commit that records its end. In between:
//
//	sent ──▶ claimed ──▶ done
//	  │         └──▶ lost     (the node's lease ended)
//	  └──▶ revoked            (it never started)
//
// Each step is a compare-and-set in the database, so of two processes that race
// to move a task, one wins.
type task struct {
	ID     job.RunID
	State  string
	Result []byte
}

const (
	taskDone    = "done"
	taskRevoked = "revoked"

	// claimTimeout is how long after its commit began a run may still start. One
	// that is held up for longer goes back to the leader, for its misfire policy.
	claimTimeout = 2 * nodeTimeout
	// maxResults is how many IDs fit a notification, whose limit is 8000 bytes.
	maxResults = 350
)

func runIDs(fires []*dispatch.Fire) []int64 {
	ids := make([]int64, len(fires))
	for i, fire := range fires {
		ids[i] = int64(fire.ID)
	}
	return ids
}

// queueTaskInsertion dates the tasks back by age, which is how long the commit
// has waited for its transaction.
func queueTaskInsertion(statements *pgx.Batch, fires []*dispatch.Fire, lease int64, age time.Duration) {
	inheritable := make([][]byte, len(fires))
	for i, fire := range fires {
		if fire.Definition.Command != nil || fire.Definition.Request != nil {
			inheritable[i], _ = json.Marshal(fire) // plain data always marshals
		}
	}
	statements.Queue(`INSERT INTO tasks (id, fire, node, sent)
		SELECT unnest($1::bigint[]), unnest($2::bytea[]), $3, now() - $4::interval ON CONFLICT DO NOTHING`,
		runIDs(fires), inheritable, lease, age)
}

// queueTaskDeletion removes the tasks of those runs that have ended.
func queueTaskDeletion(statements *pgx.Batch, runs []job.Run) {
	var ids []int64
	for i := range runs {
		if runs[i].Outcome != job.Running {
			ids = append(ids, int64(runs[i].ID))
		}
	}
	if len(ids) > 0 {
		statements.Queue(`DELETE FROM tasks WHERE id = ANY ($1)`, ids)
	}
}

// claimTasks returns those of the runs that a lease may start. claim is a random
// number: after an error, a repeat with the same one gets the same runs.
func claimTasks(ctx context.Context, db *pg.Pool, ids []int64, lease, claim int64) ([]job.RunID, error) {
	rows, _ := db.Query(ctx, `UPDATE tasks SET state = 'claimed', claim = $3
		WHERE id = ANY ($1) AND node = $2 AND (state = 'sent' AND sent >= now() - $4::interval OR state = 'claimed' AND claim = $3)
			AND EXISTS (SELECT FROM nodes WHERE id = $2)
		RETURNING id`, ids, lease, claim, claimTimeout)
	return pgx.CollectRows(rows, pgx.RowTo[job.RunID])
}

// finishTasks stores up to maxResults results, and notifies the leader of their
// IDs. A late result still replaces "lost", if the leader has not read that yet.
func finishTasks(ctx context.Context, db *pg.Pool, ids []int64, results [][]byte) error {
	var payload []byte
	for _, id := range ids {
		payload = append(strconv.AppendInt(payload, id, 10), ' ')
	}
	// Not a join, which the planner makes slow once it has seen the table empty.
	_, err := db.Exec(ctx, `WITH finished AS (
			UPDATE tasks SET state = 'done', result = ($2::bytea[])[array_position($1::bigint[], id)] WHERE id = ANY ($1))
		SELECT pg_notify(address, $3) FROM leader WHERE address IS NOT NULL`, ids, results, string(payload))
	return err
}

// parseRunIDs reads the notification that finishTasks sends.
func parseRunIDs(payload string) (ids []job.RunID) {
	for field := range strings.FieldsSeq(payload) {
		id, err := strconv.ParseInt(field, 10, 64)
		if err == nil {
			ids = append(ids, job.RunID(id))
		}
	}
	return ids
}

// expireTasks gives up on those of the runs that their node has not claimed in
// good time, or whose node's lease has ended.
func expireTasks(ctx context.Context, db *pg.Pool, ids []int64) error {
	_, err := db.Exec(ctx, `UPDATE tasks SET state = CASE state WHEN 'sent' THEN 'revoked' ELSE 'lost' END
		WHERE id = ANY ($1) AND (
			state = 'sent' AND (sent < now() - $2::interval OR node NOT IN (SELECT id FROM present)) OR
			state = 'claimed' AND node NOT IN (SELECT id FROM nodes))`, ids, claimTimeout)
	return err
}

// endedTasks returns those of the runs that are over. A run with no task, such
// as one that was going when the state was copied into the cluster, is lost.
func endedTasks(ctx context.Context, db *pg.Pool, ids []int64) ([]task, error) {
	rows, _ := db.Query(ctx, `SELECT id, coalesce(state, 'lost'), result FROM unnest($1::bigint[]) AS asked (id)
		LEFT JOIN LATERAL (SELECT state, result FROM tasks WHERE tasks.id = asked.id LIMIT 1) AS found ON true
		WHERE coalesce(state, 'lost') NOT IN ('sent', 'claimed')`, ids)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (t task, err error) {
		err = row.Scan((*int64)(&t.ID), &t.State, &t.Result)
		return t, err
	})
}
