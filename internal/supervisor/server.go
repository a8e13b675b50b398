package supervisor

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/internal/shell"
	"github.com/belfry-scheduler/belfry/internal/socket"
)

const (
	// successorWait is how long a scheduler that has said that another is coming is believed.
	successorWait = 10 * time.Second
	// tidyInterval spaces the work that waits for time to pass. With none, a supervisor never wakes.
	tidyInterval = time.Second
)

// A server is the supervisor. It serves one scheduler at a time, and the next only
// when it has acted on all that the last one sent. So a run that it does not name
// in its hello is one that it will never start.
//
// One goroutine owns its fields. The others send it functions to call.
type server struct {
	dir      folder
	runner   *shell.Runner
	listener *socket.Listener
	tasks    chan func()
	arrivals chan io.ReadWriteCloser

	scheduler    atomic.Pointer[outbox[report]] // nil while there is none
	withParent   bool                           // that one started this process, and may send it runs
	successorDue time.Time                      // when to stop expecting a successor; zero if none is

	runs    map[job.RunID]*supervised // until they have ended and are released
	unsaved map[job.RunID]*supervised // those of them that have ended
	spools  *spools

	lease    lease
	leaseEnd *time.Timer
}

// serve returns when there is nothing more to look after.
func serve(dir folder, in io.Reader, out io.Writer) error {
	requests := json.NewDecoder(in)
	var first request
	if err := requests.Decode(&first); err != nil {
		return err
	}
	s := &server{
		dir: dir, withParent: true, tasks: make(chan func()), arrivals: make(chan io.ReadWriteCloser), spools: newSpools(dir),
		runs: map[job.RunID]*supervised{}, unsaved: map[job.RunID]*supervised{}, leaseEnd: time.NewTimer(0),
	}
	s.leaseEnd.Stop()
	s.runner = shell.New(shell.Options{State: first.Setup.State, Logger: slog.New(logForwarder{send: s.send})})
	s.listen()
	s.attach(requests, out, func() {})
	s.loop()
	if s.listener != nil {
		s.listener.Close()
	}
	if out := s.scheduler.Load(); out != nil {
		out.flush()
	}
	return nil
}

func (s *server) loop() {
	var tick <-chan time.Time
	for s.withParent || len(s.runs) > 0 || s.spools.keeping() || !s.successorDue.IsZero() {
		var arrivals chan io.ReadWriteCloser
		if s.alone() {
			arrivals = s.arrivals
		}
		if tick == nil && (s.spools.keeping() || !s.successorDue.IsZero() || s.alone() && len(s.unsaved) > 0) {
			tick = time.After(tidyInterval)
		}
		select {
		case task := <-s.tasks:
			task()
		case conn := <-arrivals:
			s.attach(json.NewDecoder(conn), conn, func() { conn.Close() })
		case <-s.leaseEnd.C:
			s.killAll()
		case <-tick:
			tick = nil
			s.tidy()
		}
	}
}

func (s *server) alone() bool { return s.scheduler.Load() == nil }

// send may be called from any goroutine.
func (s *server) send(r report) {
	if out := s.scheduler.Load(); out != nil {
		out.send(r)
	}
}

// listen makes the socket by which later schedulers come, unless it is there.
func (s *server) listen() {
	if s.dir == "" || s.listener != nil && s.listener.InPlace() {
		return
	}
	listener, err := socket.ListenRaw(s.dir.newSocket())
	if err != nil {
		return // on a full disk, runs go on without
	}
	s.listener = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				time.Sleep(tidyInterval) // descriptors are short, or the process is ending
				continue
			}
			s.arrivals <- conn
		}
	}()
}

// attach makes a scheduler the one that is served.
func (s *server) attach(requests *json.Decoder, to io.Writer, hangUp func()) {
	greeting := &hello{Version: version, PID: os.Getpid()}
	if s.listener != nil {
		greeting.Socket = s.listener.Path()
	}
	for _, r := range s.runs {
		greeting.Runs = append(greeting.Runs, new(r.record))
	}
	out := newOutbox[report](to)
	out.send(report{Hello: greeting})
	s.scheduler.Store(out)
	s.successorDue = time.Time{}
	go func() {
		defer hangUp()
		for {
			var r request
			if err := requests.Decode(&r); err != nil {
				s.tasks <- func() { s.detach(out, nil) }
				return
			}
			s.tasks <- func() { s.handle(out, &r) }
		}
	}()
}

func (s *server) handle(from *outbox[report], r *request) {
	switch {
	case from != s.scheduler.Load(): // it has said goodbye
	case r.Start != nil:
		s.start(r.Start)
	case r.Stop != nil:
		if run := s.runs[r.Stop.Run]; run != nil {
			run.cancel(&pool.StopError{Outcome: r.Stop.Outcome, Reason: r.Stop.Reason})
		}
	case r.Read != nil:
		s.read(from, r.Read)
	case r.Release != 0:
		if run := s.runs[r.Release]; run != nil {
			s.release(run)
		}
	case r.Lease != nil:
		s.renew(*r.Lease)
	case r.Goodbye != nil:
		s.detach(from, r.Goodbye)
	}
}

// detach lets go of a scheduler. With no goodbye, it has died.
func (s *server) detach(from *outbox[report], bye *goodbye) {
	if !s.scheduler.CompareAndSwap(from, nil) {
		return
	}
	s.withParent = false
	s.listen()
	s.saveResults()
	switch {
	case bye == nil:
		s.startStandIn()
		s.spools.expire(time.Now(), true)
	case bye.Successor:
		s.successorDue = time.Now().Add(successorWait)
	default:
		s.startStandIn()
		s.spools.dropAll()
	}
	if len(s.runs) > 0 || !s.successorDue.IsZero() {
		from.send(report{Goodbye: true})
	}
}

func (s *server) tidy() {
	now := time.Now()
	if !s.successorDue.IsZero() && now.After(s.successorDue) {
		s.successorDue = time.Time{}
		s.startStandIn()
	}
	if s.alone() {
		s.saveResults()
	}
	s.spools.expire(now, s.alone() && s.successorDue.IsZero())
}

// saveResults moves results to the disk. What does not fit stays in memory.
func (s *server) saveResults() {
	for _, r := range s.unsaved {
		err := s.dir.saveResult(&r.record)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // with no folder, nobody will come for it
			return
		}
		s.release(r)
	}
}

// release forgets a run, once it has ended.
func (s *server) release(r *supervised) {
	r.released = true
	if r.Ending != nil {
		delete(s.runs, r.ID)
		delete(s.unsaved, r.ID)
		s.spools.keep(r.ID, r.output, time.Now())
	}
}

func (s *server) read(from *outbox[report], call *read) {
	output := s.spools.kept[call.Run]
	if r := s.runs[call.Run]; r != nil {
		output = r.output
	}
	if output == nil {
		from.send(report{Output: &answer{Call: call.Call}})
		return
	}
	go func() { from.send(report{Output: &answer{call.Call, output.read(call.Offset, time.Now())}}) }()
}
