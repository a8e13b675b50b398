package telemetry

import (
	"context"
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry-scheduler/belfry/core"
)

var (
	healthyDesc = describe("belfry_healthy", "1 if /healthz passes.")
	droppedDesc = describe("belfry_alerts_dropped_total", "Alerts and pings that were refused, were given up or found no room.")
)

var statusGauges = []struct {
	desc *prometheus.Desc
	read func(*core.Status) float64
}{
	{describe("belfry_firing", "1 unless stopped, in standby, wholly paused or unable to write the state."), func(s *core.Status) float64 {
		return oneIf(s.Mode == core.Running && s.Pause == nil && s.Fault == "")
	}},
	{describe("belfry_notices", "Notices for operators, such as a job file that does not load."), func(s *core.Status) float64 {
		return float64(len(s.Notices))
	}},
	{describe("belfry_alerts_waiting", "Alerts and pings that are due and not delivered yet."), func(s *core.Status) float64 {
		return float64(s.Alerts.Waiting)
	}},
	{describe("belfry_alert_receivers_failing", "Receivers whose last delivery failed."), func(s *core.Status) float64 {
		return float64(s.Alerts.Failing)
	}},
	{describe("belfry_workers", "The size of the pool; +Inf if it has no limit."), func(s *core.Status) float64 {
		if s.Workers == core.Unlimited {
			return math.Inf(1)
		}
		return float64(s.Workers)
	}},
	{describe("belfry_workers_busy", "Runs in progress."), func(s *core.Status) float64 { return float64(s.Busy) }},
	{describe("belfry_backlog", "Triggers that are due and wait for a worker."), func(s *core.Status) float64 { return float64(s.Backlog) }},
	{describe("belfry_jobs", "Jobs defined."), func(s *core.Status) float64 { return float64(s.Jobs) }},
	{describe("belfry_jobs_without_series", "Jobs beyond the limit of those that get series of their own."), func(s *core.Status) float64 {
		return float64(max(0, s.Jobs-maxJobs))
	}},
	{describe("belfry_triggers", "Triggers defined."), func(s *core.Status) float64 { return float64(s.Triggers) }},
	{describe("belfry_nodes", "Nodes that run jobs."), func(s *core.Status) float64 { return float64(len(s.Nodes)) }},
}

// A statusCollector reads the scheduler's status once for each scrape.
type statusCollector struct{ viewer core.Viewer }

func (statusCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- healthyDesc
	descs <- droppedDesc
	for _, gauge := range statusGauges {
		descs <- gauge.desc
	}
}

func (c statusCollector) Collect(metrics chan<- prometheus.Metric) {
	status, err := askStatus(context.Background(), c.viewer)
	healthy := whyUnhealthy(status, err) == ""
	metrics <- prometheus.MustNewConstMetric(healthyDesc, prometheus.GaugeValue, oneIf(healthy))
	if err != nil {
		return
	}
	metrics <- prometheus.MustNewConstMetric(droppedDesc, prometheus.CounterValue, float64(status.Alerts.Dropped))
	for _, gauge := range statusGauges {
		metrics <- prometheus.MustNewConstMetric(gauge.desc, prometheus.GaugeValue, gauge.read(status))
	}
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

func oneIf(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
