package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// A viewer shows a fixed status, and one job that last succeeded at Unix time 1000.
type viewer struct {
	core.Viewer
	status  core.Status
	err     error
	follows bool
}

func (v viewer) Leads() bool { return !v.follows }

func (v viewer) Snapshot(context.Context, core.View) (core.Snapshot, error) {
	row := core.Row{Job: "old", Trigger: "old", Recent: []core.RunSummary{{Outcome: job.OK}, {Outcome: job.TimedOut}, {Outcome: job.Missed}}}
	return core.Snapshot{Status: v.status, Rows: core.Page[core.Row]{Items: []core.Row{row}}}, v.err
}

func (viewer) Detail(_ context.Context, key job.Key) (core.Detail, error) {
	if key == "gone-first" {
		return core.Detail{}, core.ErrNotFound
	}
	return core.Detail{LastSuccess: time.Unix(1000, 0)}, nil
}

func finished(key job.Key, outcome job.Outcome) event.Event {
	return event.Event{Kind: event.RunFinished, Time: noon, Job: key, Run: &job.Run{
		ID: 9, Job: key, Outcome: outcome, Scheduled: noon, Started: noon, Finished: noon.Add(2 * time.Second),
	}}
}

func get(m *Metrics, path string) (int, string) {
	w := httptest.NewRecorder()
	m.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w.Code, w.Body.String()
}

func TestMetrics(t *testing.T) {
	m := NewMetrics(viewer{status: core.Status{
		Mode: core.Running, Workers: core.Unlimited, Busy: 3, Notices: []string{"bad file"}, Alerts: core.AlertStatus{Waiting: 4, Failing: 2, Dropped: 7},
	}})
	for _, e := range []event.Event{
		{Kind: event.RunStarted, Run: &job.Run{Late: time.Second / 2}},
		{Kind: event.Missed, Run: &job.Run{Missed: 200}},
		finished("etl/load", job.OK), finished("etl/load", job.Failed),
		finished("gone", job.OK), {Kind: event.JobRemoved, Job: "gone"},
		{Kind: event.JobRemoved, Job: "gone-first"}, finished("gone-first", job.OK),
	} {
		m.Observe(e)
	}
	_, page := get(m, "/metrics")
	for _, line := range []string{
		`belfry_runs_total{outcome="ok"} 3`,
		`belfry_runs_total{outcome="failed"} 1`,
		`belfry_runs_total{outcome="timeout"} 0`,
		`belfry_missed_fires_total 200`,
		`belfry_run_duration_seconds_sum 8`,
		`belfry_run_lateness_seconds_sum 0.5`,
		`belfry_job_failing{key="etl/load"} 1`,
		`belfry_job_last_duration_seconds{key="etl/load"} 2`,
		`belfry_job_last_success_timestamp_seconds{key="etl/load"} 1.803902402e+09`,
		`belfry_job_last_success_timestamp_seconds{key="DEFAULT/old"} 1000`,
		`belfry_job_failing{key="DEFAULT/old"} 1`,
		`belfry_healthy 1`, `belfry_firing 1`, `belfry_notices 1`, `belfry_workers +Inf`, `belfry_workers_busy 3`,
		`belfry_alerts_waiting 4`, `belfry_alert_receivers_failing 2`, `belfry_alerts_dropped_total 7`,
	} {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
	if strings.Contains(page, "DEFAULT/gone") {
		t.Error("a removed job keeps its series")
	}
}

func TestOnlyTheLeaderHasSeriesOfJobs(t *testing.T) {
	v := new(viewer)
	m := NewMetrics(v)
	for _, v.follows = range []bool{false, true, false} {
		if _, page := get(m, "/metrics"); strings.Contains(page, `{key="DEFAULT/old"} 1000`) == v.follows {
			t.Errorf("with follows = %t:\n%s", v.follows, page)
		}
	}
}

func TestSeriesAreBounded(t *testing.T) {
	m := NewMetrics(viewer{status: core.Status{Jobs: 10 * maxJobs}})
	for i := range 10 * maxJobs {
		m.Observe(finished(job.Key(strconv.Itoa(i)), job.OK))
	}
	_, page := get(m, "/metrics")
	if n := strings.Count(page, "belfry_job_failing{"); n != maxJobs || !strings.Contains(page, `{outcome="ok"} 5000`) {
		t.Errorf("%d jobs have series, or not all runs are counted", n)
	}
	if !strings.Contains(page, "\nbelfry_jobs_without_series 4500\n") {
		t.Error("the jobs that are left out are not counted")
	}
}

func TestHealth(t *testing.T) {
	for _, c := range []struct {
		viewer viewer
		want   string
	}{
		{viewer{status: core.Status{Mode: core.Running}}, "200 ok"},
		{viewer{status: core.Status{Mode: core.Standby}}, "200 ok"},
		{viewer{status: core.Status{Mode: core.Stopping}}, "503 the scheduler is stopping"},
		{viewer{status: core.Status{Mode: core.Running, Fault: "/srv/state is full"}}, "503 the journal cannot be written"},
		{viewer{err: errors.New("no leader")}, "503 the scheduler does not answer"},
	} {
		m := NewMetrics(c.viewer)
		code, body := get(m, "/healthz")
		if got := strconv.Itoa(code) + " " + strings.TrimSpace(body); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if _, page := get(m, "/metrics"); strings.Contains(page, "\nbelfry_healthy 0") != (code != http.StatusOK) {
			t.Errorf("belfry_healthy disagrees with %q", c.want)
		}
	}
}

func TestLogHidesSecretsInEveryTextAndError(t *testing.T) {
	const address = "https://me:hunter2@example.com/"
	var log strings.Builder
	logger := Redacted(slog.New(slog.NewJSONHandler(&log, nil))).With("with", address)
	logger.Error(address, "text", address, "error", errors.New(address), slog.Group("group", "text", address))
	if strings.Count(log.String(), "https://me:xxxxx@example.com/") != 5 {
		t.Error(log.String())
	}
}

func TestLogEvents(t *testing.T) {
	failed := finished("etl/load", job.Failed)
	failed.Run.Reason, failed.Run.Exit, failed.Run.Attempt = "token=hunter2\n\x1b[2J", &job.Exit{Code: 3}, 2
	for _, c := range []struct {
		event event.Event
		want  string
	}{
		{finished("a", job.OK), `level=INFO msg="run finished" job=DEFAULT/a run=9 scheduled=2027-03-01T12:00:00.000Z outcome=ok duration=2s`},
		{failed, `level=WARN msg="run finished" job=etl/load run=9 scheduled=2027-03-01T12:00:00.000Z attempt=2 outcome=failed duration=2s exit_code=3 reason="token=xxxxx\n\x1b[2J"`},
		{event.Event{Kind: event.Paused, Target: job.Target{Group: "etl"}}, `level=INFO msg=paused target="group etl"`},
		{event.Event{Kind: event.Overdue, Job: "a", Text: "late"}, `level=WARN msg="job overdue" job=DEFAULT/a detail=late`},
		{event.Event{Kind: event.TriggerChanged, Trigger: "a", State: trigger.Error}, `level=ERROR msg="trigger in error" trigger=DEFAULT/a state=error`},
		{event.Event{Kind: event.TriggerChanged, Trigger: "a", State: trigger.Acquired}, ""},
		{event.Event{Kind: event.TriggerRemoved, Trigger: "a#1", State: trigger.Complete}, ""},
		{event.Event{Kind: event.TriggerRemoved, Trigger: "a", State: trigger.Complete}, `level=INFO msg="trigger removed" trigger=DEFAULT/a`},
	} {
		var log strings.Builder
		c.event.Time = time.Time{} // is not printed
		LogEvents(Redacted(slog.New(slog.NewTextHandler(&log, nil))))(c.event)
		if got := strings.TrimSpace(log.String()); got != c.want {
			t.Errorf(" got: %s\nwant: %s", got, c.want)
		}
	}
}
