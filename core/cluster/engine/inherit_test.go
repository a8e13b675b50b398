package engine

import (
	"os/exec"
	"runtime"
	"strings"

	"github.com/riverqueue/river/rivermigrate"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

// A node falls silent during a run. Its job waits for the lease while its process
// lives, and no longer once that is seen to be gone.
func deadNeighbour(f fixture) {
	if runtime.GOOS != "linux" {
		f.Skip("only Linux names its table of processes")
	}
	process := exec.Command("sleep", "300")
	f.check(process.Start())
	defer process.Process.Kill() //nolint:errcheck // it has ended, unless the test has failed
	leader := f.join(Options{}, nil)
	silent := f.join(Options{Name: "silent"}, funcs{"a": untilCancelled})
	id := f.launch(leader, job.Job{Key: "a"})
	f.awaitOutput(leader, id)
	silent.shutdown.stop()
	silent.shutdown.background.Wait()
	_, err := leader.db.Exec(f.Context(), `UPDATE nodes SET profile = $1 WHERE name = 'silent'`,
		profile{ProcessTable: processTable(), PID: process.Process.Pid}.encode())
	f.check(err)
	f.eventually("it is missed", func() bool { return len(f.status(leader).Nodes) == 1 })

	f.check(leader.endDeadLeases(f.Context()))
	f.check(leader.leadership.Load().checkCluster())
	if run := f.history(leader, journal.Query{ID: id})[0]; run.Outcome != job.Running {
		f.Errorf("while its process lives: %+v", run)
	}
	f.check(process.Process.Kill())
	_ = process.Wait() // it was killed
	if run := f.awaitEnd(leader, id); run.Outcome != job.Interrupted {
		f.Errorf("got %+v", run)
	}
}

// Only the last node that runs may restart into a version that migrates.
func trialOfAMigration(f fixture) {
	a, b := f.join(Options{Name: "a"}, nil), f.join(Options{Name: "b"}, nil)
	check := func() error { return CheckJoin(f.Context(), f.address, Options{Name: "a"}) }
	f.check(check())
	migrator, err := newRiverMigrator(a.db)
	f.check(err)
	_, err = migrator.Migrate(f.Context(), rivermigrate.DirectionDown, nil) // by one step
	f.check(err)
	if err := check(); err == nil || !strings.Contains(err.Error(), "(b)") {
		f.Errorf("beside another node: %v", err)
	}
	f.check(b.Shutdown(f.Context()))
	f.check(check())
	f.execute(a.db, `UPDATE belfry_versions SET version = 99 WHERE part = 'journal'`)
	if err := check(); err == nil || !strings.Contains(err.Error(), "newer belfry") {
		f.Errorf("on a later format: %v", err)
	}
}

func auditNamesTheRole(f fixture) {
	c := f.connect(ClientOptions{Create: true})
	f.launch(c, job.Job{Key: "stored"})
	f.join(Options{}, nil)
	f.launch(c, job.Job{Key: "live"})
	entries, err := c.Audit(f.Context(), core.AuditQuery{})
	f.check(err)
	byRole := 0
	for _, e := range entries {
		if e.Action == "run" && e.User == c.journal.Pool().Config().ConnConfig.User {
			byRole++
		}
	}
	if byRole != 2 {
		f.Errorf("got %+v", entries)
	}
}
