package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// filesNote lists the offers. Their definitions have a note each.
	filesNote = "cluster/files"
	// versionLife is how long a version of a file outlasts the last node that had it.
	versionLife = time.Minute
)

// A shelf is the leader's view of the nodes' files. They are stored in the
// schedule's notes, and so change in one commit with what they define.
type shelf struct {
	mu     sync.Mutex
	offers []*offer
	rivals map[rivalry]bool
	unused map[*offer]time.Time // since when no running node has had it
}

func (s *shelf) load(t *term) error {
	s.unused = map[*offer]time.Time{}
	if index := t.Note(filesNote); index != "" {
		if err := json.Unmarshal([]byte(index), &s.offers); err != nil {
			return fmt.Errorf("the cluster's list of files is damaged: %w", err)
		}
	}
	for _, o := range s.offers {
		if err := json.Unmarshal([]byte(t.Note(o.note())), &o.Definitions); err != nil {
			return fmt.Errorf("the cluster's copy of %s is damaged: %w", o.source(), err)
		}
	}
	m, err := merge(s.offers)
	if err == nil {
		s.adopt(t, s.offers, m)
	}
	return err
}

type loadRequest struct {
	Owner, Address string
	Offers         []offer
}

var loadFiles = define(leaderMethods, "load-files", func(t *term, ctx context.Context, r loadRequest) (none, error) {
	if err := t.muster(ctx); err != nil {
		return none{}, err
	}
	s := &t.files
	s.mu.Lock()
	defer s.mu.Unlock()
	// The node lets go of all that it had, and takes up what it has now.
	var next []*offer
	for _, old := range s.offers {
		if old.Owner != r.Owner {
			next = append(next, old)
		} else if others := t.holders(old, r.Address); len(others) > 0 {
			kept := *old
			kept.Holders = others
			next = append(next, &kept)
		}
	}
	var rebooted []job.Key
	for i := range r.Offers {
		o := &r.Offers[i]
		o.Rank, o.Holders = s.rank(o.Version), []string{r.Address}
		if at := indexOf(next, o); at >= 0 {
			o.Holders = append(o.Holders, next[at].Holders...)
			next = slices.Delete(next, at, at+1)
		}
		if at := indexOf(s.offers, o); at >= 0 && s.offers[at].Boot != o.Boot {
			rebooted = append(rebooted, bootTriggers(s.offers[at])...)
		}
		next = append(next, o)
	}
	return none{}, s.store(ctx, t, next, rebooted)
})

func indexOf(offers []*offer, like *offer) int {
	return slices.IndexFunc(offers, func(o *offer) bool { return o.Owner == like.Owner && o.Path == like.Path })
}

// rank returns the rank that a version has already, or else one above all.
func (s *shelf) rank(version string) (rank int) {
	for _, o := range s.offers {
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

// store makes next the set of offers, and begins the given triggers afresh.
func (s *shelf) store(ctx context.Context, t *term, next []*offer, afresh []job.Key) error {
	// Copies of one version differ in their folders, so ties must fall the same way each time.
	slices.SortStableFunc(next, func(a, b *offer) int { return s.place(a) - s.place(b) })
	m, err := merge(next)
	if err != nil {
		return err
	}
	change := core.Change{Definitions: m.Definitions, Notes: map[string]string{}}
	for _, o := range s.offers {
		change.Files = append(change.Files, o.source())
		if indexOf(next, o) < 0 {
			change.Notes[o.note()] = ""
		}
	}
	index := make([]offer, len(next))
	for i, o := range next {
		change.Files = append(change.Files, o.source())
		index[i], index[i].Definitions = *o, core.Definitions{}
		if at := indexOf(s.offers, o); at < 0 || s.offers[at].Version != o.Version {
			content, err := json.Marshal(o.Definitions)
			if err != nil {
				return err
			}
			change.Notes[o.note()] = string(content)
		}
	}
	if len(change.Notes) == 0 && len(afresh) == 0 {
		change.Files, change.Definitions = nil, core.Definitions{} // no content has changed
	}
	for _, key := range afresh {
		if _, err := t.Detail(ctx, key); err == nil {
			change.RemoveTriggers = append(change.RemoveTriggers, key)
		}
	}
	listed, _ := json.Marshal(index) // with no definitions it is plain data
	change.Notes[filesNote] = string(listed)

	err = t.Apply(context.WithoutCancel(ctx), change)
	if t.Note(filesNote) == string(listed) { // also where its commit is still being retried
		s.adopt(t, next, m)
	}
	return err
}

func (s *shelf) place(o *offer) int {
	if at := indexOf(s.offers, o); at >= 0 {
		return at
	}
	return len(s.offers)
}

func (s *shelf) adopt(t *term, offers []*offer, m *merger) {
	s.offers, s.rivals = offers, m.rivals
	notice := ""
	for r := range m.rivals {
		if r.winner.Version != r.loser.Version {
			notice = max(notice, fmt.Sprintf("%s and %s have different versions of %s: where they differ, that of %[1]s applies", r.winner.Owner, r.loser.Owner, r.winner.Path))
		}
	}
	t.SetNotice(filesNote, notice)
}

// lapse removes the versions that no node has had for a while, where a running node has another.
func (s *shelf) lapse(t *term, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unused := map[*offer]time.Time{}
	next := slices.DeleteFunc(slices.Clone(s.offers), func(o *offer) bool {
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
	if s.unused = unused; len(next) < len(s.offers) {
		if err := s.store(t.ctx, t, next, nil); err != nil {
			t.opts.Logger.Error("an old version of a file cannot be dropped", "error", err)
		}
	}
}

// hasRivalInUse counts as rivals the offers that lose to the same one, too.
func (s *shelf) hasRivalInUse(t *term, o *offer) bool {
	for r := range s.rivals {
		if (r.winner == o || s.rivals[rivalry{r.winner, o}]) && (t.inUse(r.winner) || t.inUse(r.loser)) {
			return true
		}
	}
	return false
}

// listFiles returns an owner's files in full or, given none, everyone's in brief.
var listFiles = define(leaderMethods, "list-files", func(t *term, ctx context.Context, owner string) (files []StoredFile, _ error) {
	if err := t.muster(ctx); err != nil {
		return nil, err
	}
	t.files.mu.Lock()
	defer t.files.mu.Unlock()
	for _, o := range t.files.offers {
		f := StoredFile{o.File, o.Owner, t.inUse(o)}
		if owner == "" {
			f.Definitions = core.Definitions{}
		}
		if owner == "" || owner == o.Owner {
			files = append(files, f)
		}
	}
	return files, nil
})

var forgetFiles = define(leaderMethods, "forget-files", func(t *term, ctx context.Context, owner string) (paths []string, _ error) {
	if err := t.muster(ctx); err != nil {
		return nil, err
	}
	s := &t.files
	s.mu.Lock()
	defer s.mu.Unlock()
	next := slices.DeleteFunc(slices.Clone(s.offers), func(o *offer) bool {
		gone := o.Owner == owner && !t.inUse(o)
		if gone {
			paths = append(paths, o.Path)
		}
		return gone
	})
	return paths, s.store(ctx, t, next, nil)
})
