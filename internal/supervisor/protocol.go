package supervisor

import (
	"bufio"
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// version numbers the messages and the saved results. A scheduler collects from
// supervisors of every version up to its own, and each side ignores the fields
// that it does not know. So add fields freely, and raise this only if an older
// scheduler would misread something. Setup and Start are free to change.
const version = 1

// A request goes from a scheduler to a supervisor, as a line of JSON. One field is set.
type request struct {
	Setup   *setup         `json:"setup,omitzero"` // the first, to a new supervisor
	Start   *job.Execution `json:"start,omitzero"`
	Stop    *stop          `json:"stop,omitzero"`
	Read    *read          `json:"read,omitzero"`
	Release job.RunID      `json:"release,omitzero"` // its result is needed no more
	Lease   *lease         `json:"lease,omitzero"`
	Goodbye *goodbye       `json:"goodbye,omitzero"`
}

type setup struct {
	State string `json:"state"`
}

type stop struct {
	Run     job.RunID   `json:"run"`
	Outcome job.Outcome `json:"outcome"`
	Reason  string      `json:"reason"`
}

type read struct {
	Call   uint64    `json:"call"`
	Run    job.RunID `json:"run"`
	Offset int64     `json:"offset"`
}

type lease struct {
	Until   time.Time `json:"until,omitzero"`
	StandIn *StandIn  `json:"stand_in,omitzero"`
}

type goodbye struct {
	Successor bool `json:"successor,omitzero"` // another scheduler is about to come
}

// A report goes from a supervisor to its scheduler, as a line of JSON. One field is set.
type report struct {
	Hello   *hello   `json:"hello,omitzero"` // the first
	Run     *record  `json:"run,omitzero"`
	Output  *answer  `json:"output,omitzero"`
	Log     *logLine `json:"log,omitzero"`
	Goodbye bool     `json:"goodbye,omitzero"` // answers a goodbye, unless the supervisor exits
}

type hello struct {
	Version int       `json:"version"`
	PID     int       `json:"pid"`
	Socket  string    `json:"socket,omitzero"` // empty if it could make none
	Runs    []*record `json:"runs,omitempty"`  // all that it holds
}

// A record is what a supervisor knows of a run.
type record struct {
	ID job.RunID `json:"id"`
	// Scheduled tells the run from one of a state that was deleted, which had the same ID.
	Scheduled time.Time    `json:"scheduled"`
	Process   string       `json:"process,omitzero"`
	Ending    *pool.Ending `json:"ending,omitzero"`
}

type answer struct {
	Call  uint64     `json:"call"`
	Chunk *job.Chunk `json:"chunk,omitzero"` // nil if the supervisor has no more of the run
}

type logLine struct {
	Level slog.Level `json:"level"`
	Text  string     `json:"text"`
	Args  []string   `json:"args,omitempty"` // keys and values in turn
}

// An outbox writes messages in order, and never keeps their sender waiting.
type outbox[T any] struct {
	to *bufio.Writer

	mu      sync.Mutex
	queue   []T
	writing chan struct{} // closed when the queue is empty; nil while it is
}

func newOutbox[T any](to io.Writer) *outbox[T] { return &outbox[T]{to: bufio.NewWriter(to)} }

func (o *outbox[T]) send(message T) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = append(o.queue, message)
	if o.writing == nil {
		o.writing = make(chan struct{})
		go o.write()
	}
}

func (o *outbox[T]) write() {
	encoder := json.NewEncoder(o.to)
	for batch := o.take(); len(batch) > 0; batch = o.take() {
		for _, message := range batch {
			_ = encoder.Encode(message) // it is the reading side that learns of a peer's end
		}
		_ = o.to.Flush()
	}
}

func (o *outbox[T]) take() (batch []T) {
	o.mu.Lock()
	defer o.mu.Unlock()
	batch, o.queue = o.queue, nil
	if len(batch) == 0 {
		close(o.writing)
		o.writing = nil
	}
	return batch
}

// flush returns once all that has been sent is written.
func (o *outbox[T]) flush() {
	o.mu.Lock()
	writing := o.writing
	o.mu.Unlock()
	if writing != nil {
		<-writing
	}
}
