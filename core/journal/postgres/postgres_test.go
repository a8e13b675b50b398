package postgres

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/journaltest"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
	"github.com/belfry-scheduler/belfry/internal/testutil/pgtest"
)

func backend(server *pgtest.Server) journaltest.Backend {
	return func(tb testing.TB) func(tables.Limits) (journal.Journal, error) {
		address := server.URL() + "&search_path=s" + strings.ToLower(rand.Text())
		return func(limits tables.Limits) (journal.Journal, error) { return open(tb.Context(), address, limits) }
	}
}

func BenchmarkCommit(b *testing.B)  { journaltest.BenchmarkCommit(b, backend(pgtest.Start(b))) }
func BenchmarkHistory(b *testing.B) { journaltest.BenchmarkHistory(b, backend(pgtest.Start(b))) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, address string) *Journal {
	t.Helper()
	j, err := Open(t.Context(), address)
	check(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func TestJournal(t *testing.T) {
	server := pgtest.Start(t)
	batch := &journal.Batch{Records: []journal.Record{{Kind: "job", Key: "a", Value: []byte("1")}}}
	journaltest.Run(t, backend(server))

	t.Run("OpenedByManyAtOnce", func(t *testing.T) {
		address := server.NewDatabase(t)
		var nodes errgroup.Group
		for range 8 {
			nodes.Go(func() error {
				j, err := Open(t.Context(), address)
				if err != nil {
					return err
				}
				return j.Close()
			})
		}
		check(t, nodes.Wait())
		var strays int
		check(t, mustOpen(t, address).Pool().QueryRow(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&strays))
		if strays > 0 {
			t.Errorf("%d tables are outside the schema", strays)
		}
	})

	t.Run("RefusesANewerSchema", func(t *testing.T) {
		address := server.NewDatabase(t)
		_, err := mustOpen(t, address).Pool().Exec(t.Context(), `UPDATE belfry_versions SET version = 99`)
		check(t, err)
		if _, err := Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "newer belfry") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("CommitsAllOrNothing", func(t *testing.T) {
		j := mustOpen(t, server.NewDatabase(t))
		err := j.CommitWith(t.Context(), batch, func(first *pgx.Batch) { first.Queue(`SELECT 1 / 0`) }, func() {})
		if err == nil || !strings.Contains(err.Error(), "division by zero") {
			t.Errorf("got %v", err)
		}
		if state, err := j.Load(t.Context()); err != nil || len(state.Records) > 0 {
			t.Errorf("got %v, %v", state, err)
		}
	})

	t.Run("NeverShowsAPassword", func(t *testing.T) { neverShowsAPassword(t, server) })

	t.Run("OutlivesACrash", func(t *testing.T) {
		j := mustOpen(t, server.URL())
		check(t, j.Commit(t.Context(), batch))
		server.Stop()
		if j.Commit(t.Context(), batch) == nil {
			t.Error("a commit succeeded without a server")
		}
		server.Resume()
		if state, err := j.Load(t.Context()); err != nil || len(state.Records) != 1 {
			t.Errorf("got %v, %v", state, err)
		}
		check(t, j.Commit(t.Context(), batch))
	})
}

func neverShowsAPassword(t *testing.T, server *pgtest.Server) {
	for _, password := range []string{"hunter2", "hunter2/x", "1/hunter2", "hunter2#x", "1#hunter2", "hunter2?x", "1?hunter2", "hunter2%", "x hunter2"} {
		for _, settings := range []string{"", "&sslmode=x", "&connect_timeout=x", "&search_path=a,b"} {
			_, err := Open(t.Context(), strings.Replace(server.URL(), server.Password, password, 1)+settings)
			if err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("password %q with %q: %v", password, settings, err)
			}
		}
	}
}
