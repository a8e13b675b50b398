package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// filesNote lists the offers. Their definitions have a note each.
	filesNote = "cluster/files"
	// versionLife is how long a version of a file outlasts the last node that had it.
	versionLife = time.Minute
)

// An index is what the cluster stores of the nodes' files, besides their contents.
type index struct {
	Offers []*offer
	Rivals []rivalry
}

// A shelf is the leader's view of the nodes' files. They are stored in the
// schedule's notes, and so change in one commit with what they define.
type shelf struct {
	mu sync.Mutex
	index
	unused map[*offer]time.Time // since when no running node has had it
}

func (s *shelf) load(t *term) error {
	var stored index
	if err := json.Unmarshal([]byte(cmp.Or(t.Note(filesNote), "{}")), &stored); err != nil {
		return fmt.Errorf("the cluster's list of files is damaged: %w", err)
	}
	s.adopt(t, stored)
	return nil
}

type loadRequest struct {
	Owner, Address string
	Offers         []offer
	Contents       contents
}

var loadFiles = wire.Define(leaderMethods, "load-files", func(t *term, ctx context.Context, r loadRequest) (wire.None, error) {
	if err := t.muster(ctx); err != nil {
		return wire.None{}, err
	}
	s := &t.files
	s.mu.Lock()
	defer s.mu.Unlock()
	// The node lets go of all that it had, and takes up what it has now.
	var next []*offer
	for _, old := range s.Offers {
		if old.Owner != r.Owner {
			next = append(next, old)
		} else if others := t.holders(old, r.Address); len(others) > 0 {
			kept := *old
			kept.Holders = others
			next = append(next, &kept)
		}
	}
	var rebooted []string
	for i := range r.Offers {
		o := &r.Offers[i]
		o.Rank, o.Holders = s.rank(o.Version), []string{r.Address}
		if at := indexOf(next, o); at >= 0 {
			o.Holders = append(o.Holders, next[at].Holders...)
			next = slices.Delete(next, at, at+1)
		}
		if at := indexOf(s.Offers, o); at >= 0 && o.Local && s.Offers[at].Boot != o.Boot {
			rebooted = append(rebooted, o.source())
		}
		next = append(next, o)
	}
	slices.SortStableFunc(next, func(a, b *offer) int { return s.place(a) - s.place(b) })
	return wire.None{}, s.store(ctx, t, next, r.Contents, rebooted)
})

func indexOf(offers []*offer, like *offer) int {
	return slices.IndexFunc(offers, func(o *offer) bool { return o.Owner == like.Owner && o.Path == like.Path })
}

// rank returns the rank that a version has already, or else one above all.
func (s *shelf) rank(version string) (rank int) {
	for _, o := range s.Offers {
		if o.Version == version {
			return o.Rank
		}
		rank = max(rank, o.Rank+1)
	}
	return rank
}

// holders returns the running nodes that have o, but for one.
func (t *term) holders(o *offer, except string) (addresses []string) {
	for _, m := range t.dispatcher.all() {
		if m.present && m.address != except && slices.Contains(o.Holders, m.address) {
			addresses = append(addresses, m.address)
		}
	}
	return addresses
}

func (t *term) inUse(o *offer) bool { return len(t.holders(o, "")) > 0 }

// store makes offers the cluster's, and has the @reboot entries of some files fire again.
func (s *shelf) store(ctx context.Context, t *term, offers []*offer, fresh contents, rebooted []string) error {
	next, change := index{offers, s.Rivals}, core.Change{Notes: map[string]string{}}
	for _, o := range s.Offers {
		change.Notes[o.Content] = ""
	}
	for _, o := range offers {
		if delete(change.Notes, o.Content); t.Note(o.Content) == "" {
			change.Notes[o.Content] = string(fresh[o.Content])
		}
	}
	same := func(a, b *offer) bool { return a.Version == b.Version && a.Content == b.Content }
	if len(rebooted) > 0 || !slices.EqualFunc(versions(s.Offers), versions(offers), same) {
		m, err := merge(offers, func(o *offer) []byte { return []byte(cmp.Or(change.Notes[o.Content], t.Note(o.Content))) })
		if err != nil {
			return err
		}
		next.Rivals, change.Definitions = m.rivals, m.Definitions
		for _, o := range slices.Concat(s.Offers, offers) {
			change.Files = append(change.Files, o.source())
		}
		// A trigger that is removed and added in one change starts afresh.
		change.RemoveTriggers = slices.DeleteFunc(m.bootTriggers(rebooted), func(key job.Key) bool {
			_, err := t.Detail(ctx, key)
			return err != nil
		})
	}
	listed, _ := json.Marshal(next) // plain data always marshals
	change.Notes[filesNote] = string(listed)

	err := t.Apply(context.WithoutCancel(ctx), change)
	if t.Note(filesNote) == string(listed) { // also where its commit is still being retried
		s.adopt(t, next)
	}
	return err
}

func (s *shelf) place(o *offer) int {
	if at := indexOf(s.Offers, o); at >= 0 {
		return at
	}
	return len(s.Offers)
}

func (s *shelf) adopt(t *term, next index) {
	s.index = next
	notice := ""
	if len(s.Rivals) > 0 {
		winner, loser := s.first(s.Rivals[0].Winner), s.first(s.Rivals[0].Loser)
		notice = fmt.Sprintf("%s and %s have different versions of %s: where they differ, that of %[1]s applies", winner.Owner, loser.Owner, winner.Path)
	}
	t.SetNotice(filesNote, notice)
}

// first returns an offer of a version that is on the shelf.
func (s *shelf) first(version string) *offer {
	return s.Offers[slices.IndexFunc(s.Offers, func(o *offer) bool { return o.Version == version })]
}

// lapse removes the versions that no node has had for a while, where a running node has another.
func (s *shelf) lapse(t *term, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unused := map[*offer]time.Time{}
	next := slices.DeleteFunc(slices.Clone(s.Offers), func(o *offer) bool {
		if t.inUse(o) {
			return false
		}
		since, known := s.unused[o]
		if !known {
			since = now
		}
		if now.Sub(since) >= versionLife && s.hasRivalInUse(t, o) {
			return true
		}
		unused[o] = since
		return false
	})
	if s.unused = unused; len(next) < len(s.Offers) {
		if err := s.store(t.ctx, t, next, nil, nil); err != nil {
			t.opts.Logger.Error("an old version of a file cannot be dropped", "error", err)
		}
	}
}

// hasRivalInUse counts as rivals a copy, and the versions that lose to the same one.
func (s *shelf) hasRivalInUse(t *term, o *offer) bool {
	rivals := []string{o.Version}
	for _, r := range s.Rivals {
		if r.Winner == o.Version || slices.Contains(s.Rivals, rivalry{r.Winner, o.Version}) {
			rivals = append(rivals, r.Winner, r.Loser)
		}
	}
	return slices.ContainsFunc(s.Offers, func(other *offer) bool { return slices.Contains(rivals, other.Version) && t.inUse(other) })
}

type listedFile struct {
	Path, Note, Owner string
	Local, InUse      bool
	Definitions       json.RawMessage `json:",omitempty"`
}

// listFiles returns an owner's files in full or, given none, everyone's in brief.
var listFiles = wire.Define(leaderMethods, "list-files", func(t *term, ctx context.Context, owner string) (files []listedFile, _ error) {
	if err := t.muster(ctx); err != nil {
		return nil, err
	}
	t.files.mu.Lock()
	defer t.files.mu.Unlock()
	for _, o := range t.files.Offers {
		f := listedFile{Path: o.Path, Note: o.Note, Owner: o.Owner, Local: o.Local, InUse: t.inUse(o)}
		if owner == o.Owner {
			f.Definitions = json.RawMessage(t.Note(o.Content))
		} else if owner != "" {
			continue
		}
		files = append(files, f)
	}
	return files, nil
})

var forgetFiles = wire.Define(leaderMethods, "forget-files", func(t *term, ctx context.Context, owner string) (paths []string, _ error) {
	if err := t.muster(ctx); err != nil {
		return nil, err
	}
	s := &t.files
	s.mu.Lock()
	defer s.mu.Unlock()
	next := slices.DeleteFunc(slices.Clone(s.Offers), func(o *offer) bool {
		gone := o.Owner == owner && !t.inUse(o)
		if gone {
			paths = append(paths, o.Path)
		}
		return gone
	})
	return paths, s.store(ctx, t, next, nil, nil)
})
