// Package pgtest runs a real PostgreSQL for tests, from the machine's own
// binaries, on loopback and in a temporary folder.
//
// Where there is none a test is skipped, unless BELFRY_TEST_POSTGRES=require.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const patience = 2 * time.Minute

// A Server is a PostgreSQL that lasts as long as the test that started it.
type Server struct {
	// Password is in every URL, for tests that look for leaks.
	Password string

	tb       testing.TB
	bin, dir string
	port     string
	process  *exec.Cmd
	exited   chan struct{}
}

// Start starts a server with default settings, or skips the test.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{tb: tb, bin: binaries(), Password: rand.Text()}
	if s.bin == "" {
		const missing = "PostgreSQL is not installed: no initdb on PATH or in /usr/lib/postgresql"
		if os.Getenv("BELFRY_TEST_POSTGRES") == "require" {
			tb.Fatal(missing)
		}
		tb.Skip(missing)
	}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest") //nolint:usetesting // another user must be able to enter it
	s.check(err)
	tb.Cleanup(func() {
		s.Stop()
		os.RemoveAll(s.dir)
	})
	s.check(os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.Password), 0o644))
	initdb := s.command("initdb", "-D", "data", "-U", "belfry", "--pwfile=password", "--auth=password", "--no-sync", "--no-locale", "-E", "UTF8")
	if out, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, out)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	s.check(listener.Close())
	s.Resume()
	return s
}

// binaries returns the folder that holds initdb and postgres, or "".
func binaries() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
}

// URL returns the address of a database that the server starts with.
func (s *Server) URL() string { return s.url("postgres") }

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://belfry:%s@127.0.0.1:%s/%s?sslmode=disable", s.Password, s.port, database)
}

// NewDatabase returns the address of a new, empty database.
func (s *Server) NewDatabase(tb testing.TB) string {
	tb.Helper()
	name := "test" + rand.Text()
	if err := s.execute("CREATE DATABASE " + pgx.Identifier{name}.Sanitize()); err != nil {
		tb.Fatal(err)
	}
	return s.url(name)
}

// Stop ends the server as a crash would, and waits until it is gone.
func (s *Server) Stop() {
	if s.process == nil {
		return
	}
	if err := s.process.Process.Signal(immediateShutdown); err != nil && !errors.Is(err, os.ErrProcessDone) {
		s.tb.Error(err)
	}
	<-s.exited
	s.process = nil
}

// Resume starts a stopped server, on the same port, and waits until it answers.
func (s *Server) Resume() {
	s.tb.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.check(err)
	defer log.Close()
	process := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-c", "max_connections=300")
	process.Stderr = log
	s.check(process.Start())
	exited := make(chan struct{})
	s.process, s.exited = process, exited
	go func() {
		defer close(exited)
		_ = process.Wait() // its log says why
	}()
	for timeout := time.After(patience); s.execute("SELECT") != nil; {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-timeout:
		}
		out, _ := os.ReadFile(log.Name())
		s.tb.Fatalf("PostgreSQL did not start:\n%s", out)
	}
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir = s.dir
	s.check(confine(cmd))
	return cmd
}

func (s *Server) execute(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func (s *Server) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
