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

// key returns "" for the zero member.
func (m member) key() job.Key {
	switch {
	case m.job != nil:
		return m.job.key
	case m.trigger != nil:
		return m.trigger.key
	}
	return ""
}

// A memberTable is a map from keys to members. It files them under their hashes,
// since a map of strings reads every string again each time that it grows.
// The zero table is empty.
type memberTable struct {
	byHash   map[uint32]member
	collided map[job.Key]member // those whose hash was taken when they came
}

type hashedKey struct {
	job.Key
	hash uint32
}

var keySeed = maphash.MakeSeed()

func hashKey(key job.Key) hashedKey {
	return hashedKey{key, uint32(maphash.String(keySeed, string(key)))}
}

// get returns the zero member if there is none.
func (t *memberTable) get(key hashedKey) member {
	if m := t.byHash[key.hash]; m.key() == key.Key {
		return m
	}
	return t.collided[key.Key]
}

// put makes key stand for m, or removes it if that is the zero member.
func (t *memberTable) put(key hashedKey, m member) {
	_, collided := t.collided[key.Key]
	holder := t.byHash[key.hash].key()
	if collided || holder != "" && holder != key.Key {
		putMember(&t.collided, key.Key, m)
	} else {
		putMember(&t.byHash, key.hash, m)
	}
}

func putMember[K comparable](members *map[K]member, key K, m member) {
	switch {
	case m == member{}:
		delete(*members, key)
	case *members == nil:
		*members = map[K]member{key: m}
	default:
		(*members)[key] = m
	}
}

func (t *memberTable) isEmpty() bool { return len(t.byHash)+len(t.collided) == 0 }

// all yields once each member that is there throughout, however the table changes on the way.
func (t *memberTable) all(yield func(member) bool) {
	for _, m := range t.byHash {
		if !yield(m) {
			return
		}
	}
	for _, m := range t.collided {
		if !yield(m) {
			return
		}
	}
}
