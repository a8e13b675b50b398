package telemetry

import (
	"context"
	"errors"
	"maps"
	"sync"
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
	last        core.RunSummary
}

// A jobCollector keeps the health of the first maxJobs jobs that it hears of.
type jobCollector struct {
	scheduler Scheduler

	mu   sync.Mutex
	jobs map[job.Key]jobHealth
}

func (c *jobCollector) update(key job.Key, change func(*jobHealth)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	health, known := c.jobs[key]
	if known || len(c.jobs) < maxJobs {
		change(&health)
		c.jobs[key] = health
	}
}

func (c *jobCollector) finished(run *job.Run) {
	if !ran(run.Outcome) {
		return
	}
	c.update(run.Job, func(h *jobHealth) {
		h.last = core.RunSummary{Outcome: run.Outcome, Duration: run.Duration()}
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

func (c *jobCollector) forgetAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.jobs)
}

// refresh asks the scheduler for what no event has told: the jobs that have yet to
// run, and the runs of an earlier process or another leader. It returns the jobs listed.
func (c *jobCollector) refresh(ctx context.Context) (listed map[job.Key]bool) {
	listed = map[job.Key]bool{}
	snapshot, _ := c.scheduler.Snapshot(ctx, core.View{Rows: core.Window{Limit: maxJobs}}) // belfry_healthy tells of a failure
	for _, row := range snapshot.Rows.Items {
		detail, err := c.scheduler.Detail(ctx, row.Trigger)
		if err != nil {
			continue // removed meanwhile
		}
		listed[row.Job] = true
		c.update(row.Job, func(h *jobHealth) {
			if detail.LastSuccess.After(h.lastSuccess) {
				h.lastSuccess = detail.LastSuccess
			}
			for _, run := range row.Recent {
				if ran(run.Outcome) {
					h.last = run
				}
			}
		})
	}
	return listed
}

func (c *jobCollector) isGone(ctx context.Context, key job.Key) bool {
	_, err := c.scheduler.Detail(ctx, key)
	return errors.Is(err, core.ErrNotFound)
}

// ran reports whether an outcome is that of a run that started and has ended.
func ran(o job.Outcome) bool { return o == job.OK || o.Bad() }

func (*jobCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- lastSuccessDesc
	descs <- lastDurationDesc
	descs <- failingDesc
}

func (c *jobCollector) Collect(metrics chan<- prometheus.Metric) {
	if !c.scheduler.Leads() { // it hears of no runs, so its series would go stale
		c.forgetAll()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	listed := c.refresh(ctx)
	c.mu.Lock()
	jobs := maps.Clone(c.jobs)
	c.mu.Unlock()
	for key, health := range jobs {
		if !listed[key] && c.isGone(ctx, key) { // a run may end after its job's removal
			c.forget(key)
			continue
		}
		gauge := func(desc *prometheus.Desc, value float64) {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, key.String())
		}
		gauge(lastSuccessDesc, float64(max(0, health.lastSuccess.Unix())))
		gauge(lastDurationDesc, health.last.Duration.Seconds())
		gauge(failingDesc, oneIf(health.last.Outcome.Bad()))
	}
}
