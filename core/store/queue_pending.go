package store

import (
	"cmp"

	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// pendingInserts holds the entries that have changed, mostly by firing, and are
// not back in the queue's tree yet. Inserting them only after the runs that are
// due have started takes a third off the time of a burst.
type pendingInserts struct {
	entries  []*triggerEntry // any whose section is not pendingInsert has left since
	count    int             // of those that have not
	earliest series.Instant  // none is due before it
	hint     btree.PathHint  // triggers that fire together are mostly queued again together
}

func (p *pendingInserts) add(e *triggerEntry) {
	due := cmp.Or(e.due, lastTime)
	if len(p.entries) == 0 || due < p.earliest {
		p.earliest = due
	}
	e.section = pendingInsert
	p.count++
	p.entries = append(p.entries, e)
}

// take hands the first n to insert, and reports whether there are more.
func (p *pendingInserts) take(n int, insert func(*triggerEntry)) (more bool) {
	n = min(n, len(p.entries))
	for _, e := range p.entries[:n] {
		if e.section == pendingInsert {
			p.count--
			insert(e)
		}
	}
	clear(p.entries[:n])
	if n == len(p.entries) {
		p.entries = p.entries[:0]
		return false
	}
	p.entries = p.entries[n:]
	return true
}
