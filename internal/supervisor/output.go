package supervisor

import (
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// An output is what a run writes. Its head and tail are in memory, for history.
// If there is more, a spool has the rest for those who follow the run.
type output struct {
	disk *disk
	// expected is set if a follower may come even long after the end, as to a step of a run by hand.
	expected bool

	mu        sync.Mutex
	kept      job.Output
	spool     *spool
	ended     bool
	followers map[int64]int // counted by the offset that each will ask for next
	lastUsed  time.Time
}

// Write never fails: without a spool, only followers lose.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	const fits = job.OutputHead + job.OutputTail
	if o.kept.Total <= fits && o.kept.Total+int64(len(p)) > fits {
		o.spool = o.disk.newSpool()
		o.toSpool(o.kept.Head)
		o.toSpool(o.kept.Tail)
	}
	o.toSpool(p)
	return o.kept.Write(p)
}

func (o *output) toSpool(p []byte) {
	if o.spool == nil {
		return
	}
	if err := o.spool.write(p); err != nil {
		o.closeSpool()
	}
}

func (o *output) closeSpool() {
	if o.spool != nil {
		o.spool.close()
		o.spool = nil
	}
}

// finish returns what history is to keep, or nil if nothing was written.
func (o *output) finish() *job.Output {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = true
	if o.kept.Total == 0 {
		return nil
	}
	return o.kept.Trimmed()
}

// read returns the piece at offset, which may be [job.Unabridged]. It returns nil
// once the run has ended and nothing follows.
func (o *output) read(offset int64, now time.Time) *job.Chunk {
	o.mu.Lock()
	defer o.mu.Unlock()
	offset, unabridged := job.PlainOffset(offset)
	if o.ended && offset >= o.kept.Total {
		return nil
	}
	chunk := o.kept.From(offset)
	if !unabridged {
		return &chunk
	}
	if chunk.Skipped > 0 && o.spool != nil {
		if spooled, err := o.spool.read(offset); err == nil {
			chunk = spooled
		}
	}
	o.moveFollower(offset, chunk.Next)
	o.lastUsed = now
	return &chunk
}

func (o *output) moveFollower(from, to int64) {
	if o.followers == nil {
		o.followers = map[int64]int{}
	}
	if o.followers[from] == 0 { // it has read the head from history since it was last here
		from = 0
	}
	o.followers[from]--
	if o.followers[from] <= 0 {
		delete(o.followers, from)
	}
	o.followers[to]++
}

// How long a spool is kept after its run's end or its last read.
const (
	keepForFollower = 15 * time.Minute
	keepUnattended  = time.Minute // for a follower, while there is no scheduler
	keepBriefly     = 5 * time.Second
)

// wanted reports whether someone may still read the spool of a run that has ended.
func (o *output) wanted(now time.Time, unattended bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	idle := now.Sub(o.lastUsed)
	finished := min(o.followers[o.kept.Total], 1)
	awaited := len(o.followers) > finished || o.expected && len(o.followers) == 0
	switch {
	case unattended:
		return awaited && idle < keepUnattended
	case awaited:
		return idle < keepForFollower
	}
	return idle < keepBriefly
}

// retire lets go of the memory that the spool makes needless, and returns the spool's size, or 0.
func (o *output) retire(now time.Time) int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.spool == nil {
		return 0
	}
	o.kept.Tail, o.lastUsed = nil, now
	return o.spool.size
}

func (o *output) drop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closeSpool()
}

// spools keeps the long outputs of released runs for their followers. They get
// half of the disk's allowance and an eighth of the descriptors; then the oldest goes.
type spools struct {
	disk  *disk
	kept  map[job.RunID]*output
	order []keptSpool
	bytes int64
}

type keptSpool struct {
	run  job.RunID
	size int64
}

func newSpools(dir folder) *spools {
	return &spools{disk: &disk{dir: dir, perRun: maxSpool, left: maxSpooled}, kept: map[job.RunID]*output{}}
}

func (s *spools) newOutput(expected bool) *output { return &output{disk: s.disk, expected: expected} }

func (s *spools) keeping() bool { return len(s.order) > 0 }

func (s *spools) keep(id job.RunID, o *output, now time.Time) {
	size := o.retire(now)
	if size == 0 {
		return
	}
	s.kept[id] = o
	s.order = append(s.order, keptSpool{id, size})
	s.bytes += size
	for s.bytes > maxSpooled/2 || len(s.order) > descriptorLimit()/spoolShare {
		s.drop(s.order[0])
		s.order = s.order[1:]
	}
}

func (s *spools) drop(k keptSpool) {
	s.kept[k.run].drop()
	delete(s.kept, k.run)
	s.bytes -= k.size
}

func (s *spools) expire(now time.Time, unattended bool) {
	var wanted []keptSpool
	for _, k := range s.order {
		if s.kept[k.run].wanted(now, unattended) {
			wanted = append(wanted, k)
		} else {
			s.drop(k)
		}
	}
	s.order = wanted
}

func (s *spools) dropAll() {
	for _, k := range s.order {
		s.drop(k)
	}
	s.order = nil
}
