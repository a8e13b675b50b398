package telemetry

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

// maxJobs is how many jobs get series of their own.
const maxJobs = 500

// The label is not "job", which Prometheus uses for the target that it scrapes.
var (
	lastSuccessDesc  = describe("belfry_job_last_success_timestamp_seconds", "When the job last succeeded; 0 if never.", "key")
	lastDurationDesc = describe("belfry_job_last_duration_seconds", "How long the job's last run took.", "key")
	failingDesc      = describe("belfry_job_failing", "1 if the job's last run ended badly.", "key")
)

type jobHealth struct {
	lastSuccess time.Time
	last        core.Mark
}

// A jobCollector keeps the health of the first maxJobs jobs that it hears of.
type jobCollector struct {
	viewer   core.Viewer
	recalled atomic.Bool

	mu   sync.Mutex
	jobs map[job.Key]jobHealth
}

func newJobCollector(v core.Viewer) *jobCollector {
	return &jobCollector{viewer: v, jobs: map[job.Key]jobHealth{}}
}

func (c *jobCollector) update(key job.Key, change func(*jobHealth)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if health, known := c.jobs[key]; known || len(c.jobs) < maxJobs {
		change(&health)
		c.jobs[key] = health
	}
}

func (c *jobCollector) finished(run *job.Run) {
	if run.Outcome == job.Vetoed {
		return
	}
	c.update(run.Job, func(h *jobHealth) {
		h.last = core.Mark{Outcome: run.Outcome, Duration: run.Duration()}
		if run.Outcome == job.OK {
			h.lastSuccess = run.Finished
		}
	})
}

func (c *jobCollector) forget(key job.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.jobs, key)
}

// recall fills in what happened before this process started, so that a restart
// does not silence a rule about a job's last success.
func (c *jobCollector) recall() error {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	snapshot, err := c.viewer.Snapshot(ctx, core.View{Rows: core.Window{Limit: maxJobs}})
	if err != nil {
		return err
	}
	for _, row := range snapshot.Rows.Items {
		detail, err := c.viewer.Detail(ctx, row.Trigger)
		if err != nil {
			continue // removed meanwhile
		}
		c.update(row.Job, func(h *jobHealth) {
			if detail.LastSuccess.After(h.lastSuccess) {
				h.lastSuccess = detail.LastSuccess
			}
			if n := len(row.Recent); n > 0 && h.last.Outcome == "" {
				h.last = row.Recent[n-1]
			}
		})
	}
	return ctx.Err()
}

func (*jobCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- lastSuccessDesc
	descs <- lastDurationDesc
	descs <- failingDesc
}

func (c *jobCollector) Collect(metrics chan<- prometheus.Metric) {
	if !c.recalled.Load() && c.recall() == nil {
		c.recalled.Store(true)
	}
	c.mu.Lock()
	jobs := maps.Clone(c.jobs)
	c.mu.Unlock()
	for key, health := range jobs {
		gauge := func(desc *prometheus.Desc, value float64) {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, key.String())
		}
		gauge(lastSuccessDesc, float64(max(0, health.lastSuccess.Unix())))
		gauge(lastDurationDesc, health.last.Duration.Seconds())
		gauge(failingDesc, indicator(health.last.Outcome.Bad()))
	}
}
