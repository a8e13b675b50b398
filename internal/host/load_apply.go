package host

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// applyMost applies what is required, with as many of the optional updates as will
// go. Files may need each other, so it keeps them together where it can, and sets
// apart only those that an error points to. It fails if what is required does.
func (a *loadAttempt) applyMost(ctx context.Context, optional []update) error {
	err := a.apply(ctx, optional)
	if err == nil || len(optional) == 0 || ctx.Err() != nil {
		return err
	}
	blame := linesByFile(err)
	others, suspects := a.divide(optional, blame, err)
	if a.applyMost(ctx, others) != nil {
		return err
	}
	if len(others) > 0 {
		return a.applyMost(ctx, suspects)
	}
	for _, u := range suspects {
		own := err
		if lines := blame[u.file.Path]; len(lines) > 0 && len(suspects) > 1 {
			own = errors.New(strings.Join(lines, "\n"))
		}
		a.failures = append(a.failures, failure{u.file, own})
	}
	return nil
}

// divide picks the updates that may have caused err. There are no others if
// nothing is to be gained by trying them apart.
func (a *loadAttempt) divide(updates []update, blame map[string][]string, err error) (others, suspects []update) {
	others, blamed := partition(updates, func(u update) bool { return blame[u.file.Path] != nil })
	if len(others) > 0 && len(blamed) > 0 {
		return others, blamed
	}
	if len(blamed) == 0 && !isRefusal(err) {
		return nil, updates
	}
	// An error names the file that needs a job or a calendar, though the cause may be the one that has removed it.
	others, suspects = partition(updates, a.removesNames)
	switch {
	case len(others) > 0 && len(suspects) > 0:
		return others, suspects
	case len(blamed) > 0:
		return nil, updates
	}
	return updates[:len(updates)/2], updates[len(updates)/2:]
}

func partition(updates []update, test func(update) bool) (no, yes []update) {
	for _, u := range updates {
		if test(u) {
			yes = append(yes, u)
		} else {
			no = append(no, u)
		}
	}
	return no, yes
}

// removesNames reports whether an update ends a job or a calendar, which other files may need.
func (a *loadAttempt) removesNames(u update) bool {
	gone := map[string]bool{}
	for _, name := range namesIn(a.stored.of(u.file.Path)) {
		gone[name] = true
	}
	for _, name := range namesIn(&u.content.Definitions) {
		delete(gone, name)
	}
	return len(gone) > 0
}

func namesIn(defs *core.Definitions) (names []string) {
	for i := range defs.Jobs {
		names = append(names, "job "+defs.Jobs[i].Key.String())
	}
	for i := range defs.Calendars {
		names = append(names, "calendar "+defs.Calendars[i].Name)
	}
	return names
}

// isRefusal tells an error in the definitions from one of the disk or the network.
func isRefusal(err error) bool {
	_, isInFiles := errors.AsType[jobfile.Problems](err)
	causes := []error{job.ErrInvalid, core.ErrExists, core.ErrNotFound, core.ErrInUse, core.ErrOwned}
	return isInFiles || slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

var placeInFile = lazy.Regexp(`^(.+?):\d+: `)

// linesByFile sorts an error's lines by the file that each starts with. It goes by
// the text, since that is all that comes back from a cluster's leader.
func linesByFile(err error) map[string][]string {
	lines := map[string][]string{}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if match := placeInFile().FindStringSubmatch(line); match != nil {
			lines[match[1]] = append(lines[match[1]], line)
		}
	}
	return lines
}

// apply makes the optional updates and all that is still required, or nothing.
func (a *loadAttempt) apply(ctx context.Context, optional []update) error {
	updates := slices.Concat(a.required, optional)
	if len(updates)+len(a.dropped) == 0 {
		return nil
	}
	whole := a.wholeWith(updates)
	if err := jobfile.Conflicts(whole); err != nil {
		return err
	}
	var err error
	if a.stored == nil {
		err = jobfile.CheckFlows(whole)
	} else {
		err = a.set.store(ctx, updates, a.dropped)
	}
	if err != nil {
		return err
	}
	a.required, a.dropped = nil, nil
	a.applied = append(a.applied, updates...)
	return nil
}

// wholeWith returns the set's files as the updates would leave them. Of two that
// define one key the later is blamed, so a newcomer comes last.
func (a *loadAttempt) wholeWith(updates []update) (whole []*jobfile.File) {
	updated := make(map[*file]bool, len(updates))
	for _, u := range updates {
		updated[u.file] = true
	}
	applied := make(map[*file]*jobfile.File, len(a.applied))
	for _, u := range a.applied {
		applied[u.file] = u.content
	}
	for _, f := range a.set.files {
		switch {
		case updated[f]:
		case applied[f] != nil:
			whole = append(whole, &jobfile.File{Path: f.Path, Definitions: applied[f].Definitions})
		default:
			whole = append(whole, &jobfile.File{Path: f.Path, Definitions: *a.stored.of(f.Path)})
		}
	}
	newcomers, known := partition(updates, func(u update) bool { return u.file.known })
	for _, u := range slices.Concat(known, newcomers) {
		whole = append(whole, u.content)
	}
	return whole
}

// store makes one change of the updates, and of the end of the dropped files.
func (s *fileSet) store(ctx context.Context, updates []update, dropped []string) error {
	change := core.Change{Files: slices.Clone(dropped)}
	contents := make([]*jobfile.File, len(updates))
	revised := make(map[*file]*record, len(updates))
	for i, u := range updates {
		contents[i], revised[u.file] = u.content, u.record()
		change.Files = append(change.Files, u.file.Path)
	}
	change.Definitions = Merge(contents)
	return s.commit(ctx, change, revised)
}
