package engine

import (
	"strings"

	"github.com/riverqueue/river/rivermigrate"

	"github.com/belfry-scheduler/belfry/core/job"
)

func riverIsMigrated(f fixture) {
	db := f.connect(ClientOptions{Create: true}).journal.Pool()
	old := f.join(Options{Name: "old"}, nil)
	migrator, err := newRiverMigrator(db)
	f.check(err)
	_, err = migrator.Migrate(f.Context(), rivermigrate.DirectionDown, nil) // by one step
	f.check(err)

	_, err = Join(f.Context(), f.address, Config{Options: Options{Logger: quiet}})
	if err == nil || !strings.Contains(err.Error(), "(old): stop every node") {
		f.Fatalf("while an older node is running: %v", err)
	}
	f.check(old.Shutdown(f.Context()))
	f.join(Options{}, nil)
	if outdated, err := (riverTables{migrator}).Outdated(f.Context()); outdated || err != nil {
		f.Errorf("River's tables are still old: %v", err)
	}
}

// With nothing to migrate, nodes are replaced one at a time while jobs run.
func upgradeNodeByNode(f fixture) {
	registered := funcs{"a": nothing}
	nodes := []*Node{f.join(Options{Name: "a"}, registered), f.join(Options{Name: "b"}, registered)}
	// A later version may say more of itself than this one understands.
	f.execute(nodes[0].db, `INSERT INTO nodes (name, address, profile, backend, renewed, lease, format)
		SELECT 'later', 'later', '{"Novelty": 1}', pid, now() + interval '1 hour', '1 hour', 99 FROM pg_stat_activity WHERE backend_type = 'checkpointer'`)
	for i, old := range nodes {
		f.check(old.Shutdown(f.Context()))
		nodes[i] = f.join(Options{Name: old.Name()}, registered)
		if run := f.awaitEnd(nodes[i], f.launch(nodes[i], job.Job{Key: "a"})); run.Outcome != job.OK {
			f.Errorf("after replacing %s: %+v", old.Name(), run)
		}
	}
}
