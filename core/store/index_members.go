package store

import (
	"hash/maphash"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A member is the job and the trigger that have one key. Most keys have both.
type member struct {
	job     *jobEntry
	trigger *triggerEntry
}

func (m member) key() job.Key {
	if m.job != nil {
		return m.job.key
	}
	return m.trigger.key
}

// A memberTable is a map from keys to members. Unlike Go's map, it finds a key to be
// new, and grows, by reading only a small array of hashes. That takes a sixth off
// the time of adding a job. The zero table is empty.
type memberTable struct {
	members []member // each keeps its position
	vacant  []uint32 // the positions of removed members, to use again
	cells   []cell   // a hash table with linear probing, whose length is a power of two
}

// A cell says where the member with a hash is. The zero cell is free.
type cell struct{ hash, position uint32 }

type hashedKey struct {
	job.Key
	hash uint32 // never 0
}

var keySeed = maphash.MakeSeed()

func hashKey(key job.Key) hashedKey {
	return hashedKey{key, max(1, uint32(maphash.String(keySeed, string(key))))}
}

func (t *memberTable) len() int { return len(t.members) - len(t.vacant) }

func (t *memberTable) mask() uint32 { return uint32(len(t.cells) - 1) }

// find returns the index of key's cell, or of the free one that it would take.
func (t *memberTable) find(key hashedKey) uint32 {
	for i := key.hash & t.mask(); ; i = (i + 1) & t.mask() {
		c := t.cells[i]
		if c.hash == 0 || c.hash == key.hash && t.members[c.position].key() == key.Key {
			return i
		}
	}
}

// get returns the zero member if there is none.
func (t *memberTable) get(key hashedKey) member {
	if t.len() == 0 {
		return member{}
	}
	c := t.cells[t.find(key)]
	if c.hash == 0 {
		return member{}
	}
	return t.members[c.position]
}

// put makes key stand for m, or removes it if that is the zero member.
func (t *memberTable) put(key hashedKey, m member) {
	if t.len() >= len(t.cells)*3/4 {
		t.grow()
	}
	i := t.find(key)
	if t.cells[i].hash == 0 {
		t.cells[i] = cell{key.hash, t.newPosition()}
	}
	t.members[t.cells[i].position] = m
	if m == (member{}) {
		t.vacant = append(t.vacant, t.cells[i].position)
		t.free(i)
	}
}

func (t *memberTable) newPosition() uint32 {
	last := len(t.vacant) - 1
	if last < 0 {
		t.members = append(t.members, member{})
		return uint32(len(t.members) - 1)
	}
	position := t.vacant[last]
	t.vacant = t.vacant[:last]
	return position
}

// free empties a cell, and places again those after it whose search passed through it.
func (t *memberTable) free(i uint32) {
	t.cells[i] = cell{}
	for i = (i + 1) & t.mask(); t.cells[i].hash != 0; i = (i + 1) & t.mask() {
		c := t.cells[i]
		t.cells[i] = cell{}
		t.place(c)
	}
}

func (t *memberTable) place(c cell) {
	i := c.hash & t.mask()
	for t.cells[i].hash != 0 {
		i = (i + 1) & t.mask()
	}
	t.cells[i] = c
}

func (t *memberTable) grow() {
	old := t.cells
	t.cells = make([]cell, max(4, 2*len(old)))
	t.members = append(make([]member, 0, len(t.cells)*3/4), t.members...)
	for _, c := range old {
		if c.hash != 0 {
			t.place(c)
		}
	}
}

// all yields once each member that is there throughout, however the table changes on the way.
func (t *memberTable) all(yield func(member) bool) {
	for i := range len(t.members) {
		if m := t.members[i]; m != (member{}) && !yield(m) {
			return
		}
	}
}
