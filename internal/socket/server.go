package socket

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/remote"
)

const (
	maxRequest = 256 << 20
	// batchInterval spaces the reads of a subscription, which keeps watching cheap.
	batchInterval = 50 * time.Millisecond
	// drainTime is how long a stalled client can hold up the server's end.
	drainTime = time.Second
)

// Serve answers clients on l until stop is called, which also closes l.
func Serve(l net.Listener, control core.Control, info func() Info, logger *slog.Logger) (stop func()) {
	streams, endStreams := context.WithCancel(context.Background())
	mux := http.NewServeMux()
	mux.HandleFunc("GET /info", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(info()) // fails only if the client has gone
	})
	mux.HandleFunc("POST /call/{method}", func(w http.ResponseWriter, r *http.Request) {
		serveCall(w, r, control)
	})
	mux.HandleFunc("GET /events", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(streams, cancel)()
		serveEvents(ctx, w, control)
	})

	server := &http.Server{Handler: mux, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("commands can no longer attach", "error", err)
		}
	}()
	return func() {
		endStreams()
		ctx, cancel := context.WithTimeout(context.Background(), drainTime)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
		<-done
	}
}

func serveCall(w http.ResponseWriter, r *http.Request, control core.Control) {
	request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if r.Header.Get(readOnlyHeader) != "" {
		control = remote.ReadOnly(control)
	}
	_, _ = w.Write(remote.Serve(r.Context(), control, r.PathValue("method"), request))
}

func serveEvents(ctx context.Context, w http.ResponseWriter, viewer core.Viewer) {
	lines, response := json.NewEncoder(w), http.NewResponseController(w)
	for batch, err := range viewer.Events(ctx) {
		if err != nil || lines.Encode(batch) != nil || response.Flush() != nil {
			return
		}
		time.Sleep(batchInterval)
	}
}
