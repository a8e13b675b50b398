package job

import "bytes"

// How much of a run's output is kept, in bytes. What lies between is dropped.
const (
	OutputHead = 64 << 10
	OutputTail = 192 << 10
)

// Output is what is kept of all that a run wrote. The zero value is ready to use.
type Output struct {
	Head  []byte `json:"head,omitempty"`
	Tail  []byte `json:"tail,omitempty"`
	Total int64  `json:"total"` // bytes written, kept or not
	// Slack is how much longer than OutputTail the tail may grow, until [Output.Trimmed].
	Slack int `json:"-"`
}

// Write adds p, in bounded memory. It never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.Total += int64(len(p))
	toHead := min(len(p), OutputHead-len(o.Head))
	o.Head = append(o.Head, p[:toHead]...)
	o.Tail = lastBytes(append(o.Tail, lastBytes(p[toHead:], OutputTail+o.Slack)...), OutputTail+o.Slack)
	return len(p), nil
}

// Trimmed returns o without its slack, and holding on to no more memory than it needs.
func (o *Output) Trimmed() *Output {
	return &Output{Head: o.Head, Tail: bytes.Clone(lastBytes(o.Tail, OutputTail)), Total: o.Total}
}

func lastBytes(p []byte, n int) []byte { return p[max(0, len(p)-n):] }

// From returns a copy of the kept bytes at and after offset, up to the next gap.
func (o *Output) From(offset int64) Chunk {
	offset = min(max(offset, 0), o.Total)
	part, start := o.Head, int64(0)
	if offset >= int64(len(o.Head)) {
		part, start = o.Tail, o.Total-int64(len(o.Tail))
	}
	return Chunk{
		Data:    append([]byte(nil), part[max(0, offset-start):]...),
		Skipped: max(0, start-offset),
		Next:    start + int64(len(part)),
	}
}

// A Chunk is a piece of a run's output.
type Chunk struct {
	Skipped int64  `json:"skipped,omitzero"` // bytes dropped just before Data
	Data    []byte `json:"data,omitempty"`
	Next    int64  `json:"next"`          // the offset to ask for next
	Done    bool   `json:"done,omitzero"` // the run is over and nothing follows
}
