package tables

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

var allOutcomes = []job.Outcome{job.Running, job.OK, job.Failed, job.TimedOut, job.Killed, job.Vetoed, job.Missed, job.Interrupted}

// A Dialect spells "column = value and id < before" so that a database seeks
// there in the index on (column, id).
type Dialect string

const (
	// SQLite does not seek to a row ID within a row value.
	SQLite Dialect = "%s = %s AND id < %d"
	// Postgres may walk the primary key instead, if it is given an equality.
	Postgres Dialect = "%[1]s >= %[2]s AND (%[1]s, id) < (%[2]s, %[3]d)"
)

const finished = `outcome <> 'running'`

// historySQL returns the statement for a page of history, or "" if nothing can
// match. The page is merged from probes, each of which walks one stretch of one
// index, so that its cost follows the page and not the table.
func historySQL(d Dialect, q journal.Query) (string, []any) {
	q.Job, q.Trigger = q.Job.Canonical(), q.Trigger.Canonical()
	if q.Limit <= 0 {
		q.Limit = journal.DefaultLimit
	}
	if q.Before <= 0 {
		q.Before = math.MaxInt64
	}
	s := statement{Query: q, dialect: d, outcomes: allOutcomes}
	if len(q.Outcomes) > 0 {
		s.outcomes = slices.DeleteFunc(slices.Clone(allOutcomes), func(o job.Outcome) bool { return !slices.Contains(q.Outcomes, o) })
	}
	if len(s.outcomes) == 0 {
		return "", nil
	}
	s.filter = s.conditions()
	s.plan()
	return fmt.Sprintf(`SELECT body FROM runs WHERE id IN (SELECT id FROM (%s) AS probes ORDER BY id DESC LIMIT %d) ORDER BY id DESC`,
		strings.Join(s.probes, " UNION ALL "), q.Limit), s.args
}

type statement struct {
	journal.Query
	dialect  Dialect
	outcomes []job.Outcome // those of allOutcomes that are asked for, so safe to paste
	filter   string
	probes   []string
	args     []any
}

// plan picks the narrowest index that the query allows.
func (s *statement) plan() {
	switch {
	case s.ID != 0:
		s.probe(fmt.Sprintf("id = %d", s.ID), "id DESC")
		return
	case s.Trigger != "":
		s.walk(finished+" AND trigger_key IS NOT NULL", "trigger_key", s.arg(triggerColumn(s.Trigger)))
		s.walk(finished+" AND trigger_key IS NULL", "job", s.arg(jobColumn(s.Trigger)))
	case s.Job != "":
		s.walk(finished, "job", s.arg(jobColumn(s.Job)))
	case s.Name != "":
		// This sorts the runs of the jobs of that name, which retention bounds.
		s.probe(fmt.Sprintf("%s AND %s AND id + 0 < %d", finished, s.named("job"), s.Before), "id + 0 DESC")
	case s.Group != "":
		group := s.arg([]byte(s.Group))
		for _, outcome := range s.outcomes {
			if outcome != job.Running {
				s.walk(finished+" AND trigger_group = "+group, "outcome", quote(outcome))
			}
		}
	case slices.Contains(s.outcomes, job.OK):
		s.probe(fmt.Sprintf("id < %d", s.Before), "id DESC")
		return
	default:
		for _, outcome := range s.outcomes {
			s.walk("outcome <> 'ok'", "outcome", quote(outcome))
		}
		return
	}
	if slices.Contains(s.outcomes, job.Running) {
		s.walk("outcome <> 'ok'", "outcome", quote(job.Running))
	}
}

// walk adds a probe of the index on (column, id).
func (s *statement) walk(partial, column, value string) {
	s.probe(partial+" AND "+fmt.Sprintf(string(s.dialect), column, value, s.Before), column+" DESC, id DESC")
}

func (s *statement) probe(where, order string) {
	s.probes = append(s.probes, fmt.Sprintf("SELECT id FROM (SELECT id FROM runs WHERE %s%s ORDER BY %s LIMIT %d) AS probe", where, s.filter, order, s.Limit))
}

// conditions returns what every probe must check. Each column is wrapped in an
// expression, so that no planner prefers its index to the probe's.
func (s *statement) conditions() string {
	const jobText = "coalesce(job, job)"
	var b strings.Builder
	if s.ID != 0 {
		fmt.Fprintf(&b, " AND id < %d", s.Before)
	}
	if s.Job != "" {
		fmt.Fprintf(&b, " AND %s = %s", jobText, s.arg(jobColumn(s.Job)))
	}
	if s.Name != "" {
		fmt.Fprintf(&b, " AND %s", s.named(jobText))
	}
	if s.Trigger != "" {
		fmt.Fprintf(&b, " AND coalesce(trigger_key = %s, job = %s)", s.arg(triggerColumn(s.Trigger)), s.arg(jobColumn(s.Trigger)))
	}
	if s.Group != "" {
		fmt.Fprintf(&b, " AND coalesce(trigger_group, trigger_group) = %s", s.arg([]byte(s.Group)))
	}
	if len(s.outcomes) < len(allOutcomes) {
		quoted := make([]string, len(s.outcomes))
		for i, outcome := range s.outcomes {
			quoted[i] = quote(outcome)
		}
		fmt.Fprintf(&b, " AND coalesce(outcome, outcome) IN (%s)", strings.Join(quoted, ", "))
	}
	return b.String()
}

// named matches "name/" followed by any group: '0' is the byte after '/'.
func (s *statement) named(column string) string {
	return fmt.Sprintf("%s > %s AND %[1]s < %[3]s", column, s.arg([]byte(s.Name+"/")), s.arg([]byte(s.Name+"0")))
}

func (s *statement) arg(value []byte) string {
	s.args = append(s.args, value)
	return "$" + strconv.Itoa(len(s.args))
}

func quote(o job.Outcome) string { return "'" + string(o) + "'" }
