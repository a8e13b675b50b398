package alert

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

// How many of a job's pings may wait: while its URL works, and while it does not.
// The oldest make room, as a switch goes by the latest.
const (
	maxPings      = 200
	maxStalePings = 4
)

// The events of a ping's report.
const (
	pingStart   job.Trouble = "started"
	pingSuccess job.Trouble = "succeeded"
	pingFailure             = job.OnFailed
)

// observePing queues a ping behind the job's earlier ones, so that a start comes before its result.
func (d *dispatcher) observePing(m *event.Message) {
	to := &pingsOf(m.Ping, m.SecretPing)[0]
	s := d.streamOf(m.Event.Job, to, 0)
	most := maxPings
	if d.queues.of(to, s.Job).Problem != "" {
		most = maxStalePings
	}
	excess := len(s.Due) + 1 - most
	if excess > 0 { // the first may be on its way
		s.Due = slices.Delete(s.Due, 1, 1+excess)
		d.dropped += excess
	}
	d.admit(s, newPing(&m.Event).final())
	d.schedule(s)
}

// newPing returns a report whose ID is the same for all attempts at a fire, or for a whole flow.
func newPing(e *event.Event) *report {
	r := &report{Event: pingFailure, Job: e.Job, Reason: e.Text, ID: digest(fmt.Appendln(nil, e.Job, e.Flow))}
	run := e.Run
	if run != nil {
		r = newReport(pingFailure, e)
		r.ID = digest(fmt.Appendln(nil, e.Job, run.Scheduled.UnixNano(), run.Flow, run.Request))
	}
	switch {
	case e.Kind == event.RunStarted, e.Kind == event.FlowOpened:
		r.Event = pingStart
	case e.Kind == event.FlowEnded && e.Text == "", r.Outcome == job.OK:
		r.Event = pingSuccess
	}
	return r
}

// writePing follows the Pinging API of healthchecks.io.
func writePing(p *payload, r *report) error {
	p.url = p.url.JoinPath(pingSignal(r))
	id := r.ID
	p.query("rid", id[:8]+"-"+id[8:12]+"-4"+id[13:16]+"-8"+id[17:20]+"-"+id[20:]) // a UUID, which pairs a result with its start
	p.header("Content-Type", "text/plain; charset=utf-8")
	if r.Event == pingFailure || r.Event == onTest {
		p.body = strings.Join(r.lines(), "\n")
	}
	return nil
}

func pingSignal(r *report) string {
	switch {
	case r.Event == onTest:
		return "log" // which leaves the check's status as it is
	case r.Event == pingStart:
		return "start"
	case r.Event == pingSuccess:
		return "0"
	case r.Outcome == job.Failed && r.ExitCode != nil && *r.ExitCode > 0 && *r.ExitCode <= 255:
		return strconv.Itoa(*r.ExitCode)
	}
	return "fail"
}

// pingStatus reads the answers with which hc-ping.com ignores a ping.
func pingStatus(body string) int {
	switch strings.TrimSpace(body) {
	case "OK (not found)":
		return http.StatusNotFound
	case "OK (rate limited)":
		return http.StatusTooManyRequests
	}
	return 0
}
