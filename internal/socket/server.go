package socket

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/remote"
)

const (
	maxRequest = 256 << 20
	// batchInterval spaces the reads of a subscription, which keeps watching cheap.
	batchInterval = 50 * time.Millisecond
	// drainTime is how long a stalled client can hold up [Server.Close].
	drainTime = time.Second
)

// A Server answers the clients of one socket. Its methods are not to be called concurrently.
type Server struct {
	logger    *slog.Logger
	http      *http.Server
	socket    *Listener
	accepted  *Listener // the socket that it last began to serve
	accepting sync.WaitGroup
	closing   context.Context
	close     context.CancelFunc

	ready   chan struct{} // closed once control and info are set
	control core.Control
	info    func() Info
	// extra are the methods besides those of control. Each may change something.
	extra map[string]func(context.Context, []byte) []byte
}

// Open binds an owner-only socket at path, in place of any that is there: the
// caller must hold the lock that proves such a socket dead. Clients wait until
// [Server.Serve] is called.
func Open(path string, logger *slog.Logger) (*Server, error) {
	socket, err := ListenRaw(path)
	if err != nil {
		return nil, err
	}
	return newServer(socket, logger), nil
}

func newServer(socket *Listener, logger *slog.Logger) *Server {
	s := &Server{logger: logger, socket: socket, ready: make(chan struct{}), extra: map[string]func(context.Context, []byte) []byte{}}
	s.closing, s.close = context.WithCancel(context.Background())
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ping", s.servePing)
	mux.HandleFunc("GET /info", s.serveInfo)
	mux.HandleFunc("POST /call/{method}", s.serveCall)
	mux.HandleFunc("GET /events", s.serveEvents)
	s.http = &http.Server{Handler: mux, ConnContext: withPeer, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn)}
	return s
}

// Accept starts to answer pings, so that clients can tell a scheduler that is slow
// to start from a frozen one. [Server.Serve] implies it.
func (s *Server) Accept() {
	socket := s.socket
	if s.accepted == socket {
		return
	}
	s.accepted = socket
	s.accepting.Go(func() {
		err := s.http.Serve(socket.listener)
		if !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			s.logger.Error("commands can no longer attach", "error", err)
		}
	})
}

// Handle adds a method for clients that may make changes. It comes before [Server.Serve].
func (s *Server) Handle(method string, answer func(ctx context.Context, request []byte) (response []byte)) {
	s.extra[method] = answer
}

// Serve gives the server its scheduler, and returns at once.
func (s *Server) Serve(control core.Control, info func() Info) {
	s.control, s.info = control, info
	close(s.ready)
	s.Accept()
}

// Reachable reports whether the socket is still at its path.
func (s *Server) Reachable() bool { return s.socket.InPlace() }

// Rebind makes the socket again, under the same lock as [Open]. Clients that
// are connected stay so.
func (s *Server) Rebind() error {
	socket, err := ListenRaw(s.socket.path)
	if err != nil {
		return err
	}
	s.socket.listener.Close()
	s.socket = socket
	s.Accept()
	return nil
}

// Close removes the socket, unless it is another process's by now, and
// disconnects every client.
func (s *Server) Close() {
	s.socket.unlink()
	s.disconnect(drainTime)
}

// disconnect takes no more calls, and gives those that it has taken a while to end.
func (s *Server) disconnect(patience time.Duration) {
	s.close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := s.http.Shutdown(ctx); err != nil {
		s.http.Close()
	}
	s.accepting.Wait()
	s.socket.listener.Close() // in case it never accepted
}

// awaitScheduler returns once there is one. If there will be none, it drops the
// connection with the request unread, which tells the client to try elsewhere.
func (s *Server) awaitScheduler(r *http.Request) {
	select {
	case <-s.ready:
	case <-s.closing.Done():
		panic(http.ErrAbortHandler)
	case <-r.Context().Done():
		panic(http.ErrAbortHandler)
	}
}

// servePing answers in two steps. The header shows that this process runs. The
// body, which is the scheduler's fault if it has one, shows that it takes calls.
func (s *Server) servePing(w http.ResponseWriter, r *http.Request) {
	if err := http.NewResponseController(w).Flush(); err != nil {
		return
	}
	s.awaitScheduler(r)
	snapshot, _ := s.control.Snapshot(r.Context(), core.View{}) // a refusal is an answer too
	_, _ = io.WriteString(w, snapshot.Status.Fault)
}

func (s *Server) serveInfo(w http.ResponseWriter, r *http.Request) {
	s.awaitScheduler(r)
	_ = json.NewEncoder(w).Encode(s.info()) // fails only if the client has gone
}

func (s *Server) serveCall(w http.ResponseWriter, r *http.Request) {
	s.awaitScheduler(r)
	request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, method := r.Context(), r.PathValue("method")
	var response []byte
	switch {
	case r.Header.Get(readOnlyHeader) != "":
		response = remote.Serve(ctx, remote.ReadOnly(s.control), method, request)
	case s.extra[method] != nil:
		response = s.extra[method](ctx, request)
	default:
		response = remote.Serve(ctx, s.control, method, request)
	}
	_, _ = w.Write(response) // fails only if the client has gone
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	s.awaitScheduler(r)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	stop := context.AfterFunc(s.closing, cancel)
	defer stop()

	lines, response := json.NewEncoder(w), http.NewResponseController(w)
	for batch, err := range s.control.Events(ctx) {
		if err != nil {
			return
		}
		if err := lines.Encode(batch); err != nil {
			return
		}
		if err := response.Flush(); err != nil {
			return
		}
		time.Sleep(batchInterval)
	}
}
