//go:build unix

package host

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/testutil/pgtest"
)

func TestNodeMasksTheSecretOfAJobThatItHasNeverRun(t *testing.T) {
	t.Setenv("PAYROLL_TOKEN", "s3cret-of-payroll")
	b := newBench(t)
	b.state = State(pgtest.Start(t).URL())
	config := b.config()
	config.Handover = &Handover{Place: t.TempDir()} // and not in the user's home
	b.check(b.open(config))
	b.check(b.host.Start(t.Context()))

	conn := b.connect(Access{})
	b.check(conn.Apply(t.Context(), core.Change{Definitions: core.Definitions{Jobs: []job.Job{
		{Key: "payroll", Durable: true, Command: &job.Command{Line: "true", SecretEnv: map[string]job.Secret{"T": {Env: "PAYROLL_TOKEN"}}}},
		{Key: "nosy", Durable: true, Command: &job.Command{Line: "echo got $PAYROLL_TOKEN"}},
	}}}))
	_, err := conn.RunNow(t.Context(), "nosy", nil)
	b.check(err)

	var runs []job.Run
	for deadline := time.Now().Add(time.Minute); len(runs) == 0; time.Sleep(10 * time.Millisecond) {
		runs, err = conn.History(t.Context(), journal.Query{Job: "nosy", Outcomes: []job.Outcome{job.OK}})
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("the job has not succeeded: %v", err)
		}
	}
	output, err := conn.Output(t.Context(), runs[0].ID, 0)
	b.check(err)
	if got := strings.TrimSpace(string(output.Data)); got != "got xxxxx" {
		t.Errorf("it printed %q", got)
	}
}
