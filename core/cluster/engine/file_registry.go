package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

// versionLife is how long a version of a file outlasts the last node that had it.
const versionLife = time.Minute

// A fileRegistry is the leader's record of the nodes' files. It is stored in the
// schedule's notes, and so changes in one commit with the jobs that the files define.
type fileRegistry struct {
	leader *leadership

	mu sync.Mutex
	fileIndex
	unusedSince map[*fileVersion]time.Time // for those that no running node has
}

func (r *fileRegistry) load(leader *leadership) error {
	r.leader = leader
	index, err := decodeFileIndex(leader.Note(filesNote))
	if err != nil {
		return err
	}
	r.setIndex(index)
	return nil
}

// A loadRequest is all the files of the node at Address.
type loadRequest struct {
	Owner, Address string
	Versions       []*fileVersion
	Contents       contents
}

// replace puts a node's files in place of those that its owner had.
func (r *fileRegistry) replace(ctx context.Context, request loadRequest) (wire.None, error) {
	next := r.without(request.Owner, request.Address)
	earlier, shared := indexByFile(r.Versions), indexByFile(next)
	ranks, nextRank := r.ranks()
	r.traceLineage(request, next)
	var rebooted []string
	for _, v := range request.Versions {
		v.Rank = nextRank
		if rank, ok := ranks[v.Hash]; ok {
			v.Rank = rank
		}
		if i, ok := earlier[v.file()]; ok && v.Local && r.Versions[i].Boot != v.Boot {
			rebooted = append(rebooted, v.source())
		}
		v.Holders = []string{request.Address}
		if i, ok := shared[v.file()]; ok { // with another node of the same owner
			v.Holders = append(v.Holders, next[i].Holders...)
			next[i] = v
		} else {
			next = append(next, v)
		}
	}
	// Files keep their order, since the first of several copies is the one that applies.
	positionOf := func(v *fileVersion) int {
		if i, ok := earlier[v.file()]; ok {
			return i
		}
		return len(r.Versions)
	}
	slices.SortStableFunc(next, func(a, b *fileVersion) int { return positionOf(a) - positionOf(b) })
	return wire.None{}, r.store(ctx, next, request.Contents, rebooted)
}

// without returns the versions that remain if the node at address has none. Its
// owner keeps those that another of its nodes is running.
func (r *fileRegistry) without(owner, address string) (remaining []*fileVersion) {
	for _, v := range r.Versions {
		if v.Owner != owner {
			remaining = append(remaining, v)
			continue
		}
		kept := *v
		kept.Holders = slices.DeleteFunc(r.runningHolders(v), func(holder string) bool { return holder == address })
		if len(kept.Holders) > 0 {
			remaining = append(remaining, &kept)
		}
	}
	return remaining
}

// traceLineage notes in each loaded version which of the remaining ones it follows.
// The owner's last version is the one at the same path or else, as a release may have
// a folder of its own, one of the same name that the owner loads no longer.
func (r *fileRegistry) traceLineage(request loadRequest, remaining []*fileVersion) {
	remains := map[string]bool{}
	for _, v := range remaining {
		remains[v.Hash] = true
	}
	loaded := indexByFile(request.Versions)
	byHash, byPath, byName := map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, last := range r.Versions {
		lineage := slices.DeleteFunc(append(slices.Clone(last.Replaced), last.Hash), func(hash string) bool { return !remains[hash] })
		byHash[last.Hash] = append(byHash[last.Hash], lineage...)
		if _, reloaded := loaded[last.file()]; reloaded {
			byPath[last.Path] = lineage
		} else if last.Owner == request.Owner {
			name := filepath.Base(last.Path)
			byName[name] = append(byName[name], lineage...)
		}
	}
	for _, v := range request.Versions {
		lineage := slices.Concat(byHash[v.Hash], byPath[v.Path], byName[filepath.Base(v.Path)])
		slices.Sort(lineage)
		v.Replaced = slices.DeleteFunc(slices.Compact(lineage), func(hash string) bool { return hash == v.Hash })
	}
}

// ranks returns the rank of each hash, and one above all.
func (r *fileRegistry) ranks() (ranks map[string]int, next int) {
	ranks = map[string]int{}
	for _, v := range r.Versions {
		ranks[v.Hash] = v.Rank
		next = max(next, v.Rank+1)
	}
	return ranks, next
}

// runningHolders returns the addresses of the running nodes that have v.
func (r *fileRegistry) runningHolders(v *fileVersion) (addresses []string) {
	for _, m := range r.leader.dispatcher.all() {
		if m.present && slices.Contains(v.Holders, m.address) {
			addresses = append(addresses, m.address)
		}
	}
	return addresses
}

func (r *fileRegistry) inUse(v *fileVersion) bool { return len(r.runningHolders(v)) > 0 }

// store makes versions the cluster's files, and their jobs its schedule. added has
// the contents that are not stored yet. The @reboot entries of the rebooted sources fire again.
func (r *fileRegistry) store(ctx context.Context, versions []*fileVersion, added contents, rebooted []string) error {
	next := fileIndex{versions, r.Conflicts}
	change := core.Change{Notes: r.contentChanges(versions, added)}
	same := func(a, b *fileVersion) bool {
		return a.Hash == b.Hash && a.Content == b.Content && slices.Equal(a.Replaced, b.Replaced)
	}
	if len(rebooted) > 0 || !slices.EqualFunc(distinct(r.Versions), distinct(versions), same) {
		merged, err := merge(versions, func(v *fileVersion) string { return cmp.Or(change.Notes[v.Content], r.leader.Note(v.Content)) })
		if err != nil {
			return err
		}
		next.Conflicts = merged.conflicts
		change.Definitions = merged.Definitions
		for _, v := range slices.Concat(r.Versions, versions) {
			change.Files = append(change.Files, v.source())
		}
		// A trigger that is removed and added in one change starts afresh.
		for _, key := range merged.bootTriggers(rebooted) {
			if _, err := r.leader.Detail(ctx, key); err == nil {
				change.RemoveTriggers = append(change.RemoveTriggers, key)
			}
		}
	}
	change.Notes[filesNote] = next.encode()

	err := r.leader.Apply(context.WithoutCancel(ctx), change)
	applied := r.leader.Note(filesNote) == change.Notes[filesNote] // true, despite an error, while its commit is being retried
	if applied {
		r.setIndex(next)
	}
	return err
}

// contentChanges returns the notes to write so that only versions' contents are stored.
func (r *fileRegistry) contentChanges(versions []*fileVersion, added contents) map[string]string {
	notes := map[string]string{}
	for _, v := range r.Versions {
		notes[v.Content] = ""
	}
	for _, v := range versions {
		delete(notes, v.Content)
		if r.leader.Note(v.Content) == "" {
			notes[v.Content] = string(added[v.Content])
		}
	}
	return notes
}

// setIndex also shows or withdraws the notice that versions differ.
func (r *fileRegistry) setIndex(index fileIndex) {
	r.fileIndex = index
	notice := ""
	if len(r.Conflicts) > 0 {
		winner, loser := r.withHash(r.Conflicts[0].Winner), r.withHash(r.Conflicts[0].Loser)
		notice = fmt.Sprintf("%s and %s have different versions of %s: where they differ, that of %[1]s applies", winner.Owner, loser.Owner, winner.Path)
	}
	r.leader.SetNotice(filesNote, notice)
}

// withHash returns the first version with a hash, which must be in the index.
func (r *fileRegistry) withHash(hash string) *fileVersion {
	return r.Versions[slices.IndexFunc(r.Versions, func(v *fileVersion) bool { return v.Hash == hash })]
}

// expireVersions removes each version that no node has had for versionLife, if a
// running node has another version of that file.
func (r *fileRegistry) expireVersions(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	replaceable := r.withAlternativeInUse()
	var kept []*fileVersion
	unusedSince := map[*fileVersion]time.Time{}
	for _, v := range r.Versions {
		if !r.inUse(v) {
			since := cmp.Or(r.unusedSince[v], now)
			expired := now.Sub(since) >= versionLife || r.isOverruledCopy(v)
			if expired && replaceable[v.Hash] {
				continue
			}
			unusedSince[v] = since
		}
		kept = append(kept, v)
	}
	r.unusedSince = unusedSince
	if len(kept) == len(r.Versions) {
		return
	}
	if err := r.store(r.leader.ctx, kept, nil, nil); err != nil {
		r.leader.config.Logger.Error("an old version of a file cannot be dropped", "error", err)
	}
}

// isOverruledCopy reports whether v came with a copied state, and has lost to a version that
// a node loaded. No node has had it, so there is none to wait for. It was rebuilt from the
// schedule, which has keys in full, and so may differ even from the file that it came from.
func (r *fileRegistry) isOverruledCopy(v *fileVersion) bool {
	return len(v.Holders) == 0 && slices.ContainsFunc(r.Conflicts, func(c conflict) bool { return c.Loser == v.Hash })
}

// withAlternativeInUse returns the hashes of which a running node has a copy, a
// version that conflicts with it, or one that loses to the same version.
func (r *fileRegistry) withAlternativeInUse() map[string]bool {
	hashes, contested := map[string]bool{}, map[string]bool{}
	for _, v := range r.Versions {
		hashes[v.Hash] = hashes[v.Hash] || r.inUse(v)
	}
	for _, c := range r.Conflicts {
		contested[c.Winner] = contested[c.Winner] || hashes[c.Winner] || hashes[c.Loser]
	}
	for _, c := range r.Conflicts {
		if contested[c.Winner] {
			hashes[c.Winner], hashes[c.Loser] = true, true
		}
	}
	return hashes
}

// list returns an owner's files with their definitions or, given none, all files without.
func (r *fileRegistry) list(_ context.Context, owner string) (files []StoredFile, _ error) {
	for _, v := range r.Versions {
		f := StoredFile{File{Path: v.Path, Local: v.Local, Note: v.Note}, v.Owner, r.inUse(v)}
		if owner == v.Owner {
			if err := json.Unmarshal([]byte(r.leader.Note(v.Content)), &f.Definitions); err != nil {
				return nil, fmt.Errorf("%s: %w", v.source(), err)
			}
		} else if owner != "" {
			continue
		}
		files = append(files, f)
	}
	return files, nil
}

// forget removes those of an owner's files that no running node has.
func (r *fileRegistry) forget(ctx context.Context, owner string) (paths []string, _ error) {
	var kept []*fileVersion
	for _, v := range r.Versions {
		if v.Owner == owner && !r.inUse(v) {
			paths = append(paths, v.Path)
		} else {
			kept = append(kept, v)
		}
	}
	return paths, r.store(ctx, kept, nil, nil)
}
