package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

func kill(c *console, s subject) {
	if s.row != nil && s.row.Progress != nil {
		cancelBackfill(c, s.row)
		return
	}
	if s.running == 0 {
		askToSelect(c, "a running job")
		return
	}
	name := wording.RunName(s.running, s.job)
	read := func(ctx context.Context) (core.Snapshot, error) {
		return c.control.Snapshot(ctx, core.View{Running: 1})
	}
	call(c, read, func(snapshot core.Snapshot) {
		if slices.Contains(snapshot.Killed, s.running) {
			c.footer.report(wording.Unchanged("%s is stopping already", name))
			return
		}
		confirm(c, "Kill "+name+"?", "It is stopped, and recorded as killed.", "kill", func() {
			perform(c, "Killing "+name+".", func(ctx context.Context) error { return c.control.Kill(ctx, s.running) })
		})
	})
}

var errFirePassed = errors.New("nothing was skipped: that fire is no longer the next one")

func skipNext(c *console, s subject) {
	if s.row == nil || s.row.Next.IsZero() {
		askToSelect(c, "a trigger that has a next fire")
		return
	}
	skip := func(ctx context.Context) error {
		// The fire that was named may have come while the question was open.
		detail, err := c.control.Detail(ctx, s.key)
		if err != nil {
			return err
		}
		if !detail.Row.Next.Equal(s.row.Next) {
			return errFirePassed
		}
		return c.control.SkipNext(ctx, s.key)
	}
	fire := "the next fire of " + nameOf(s.row)
	text := "It is due at " + c.clock().Time(s.row.Next) + ", and will be recorded as missed."
	confirm(c, "Skip "+fire+"?", text, "skip", func() { perform(c, "Skipped "+fire+".", skip) })
}

func clearError(c *console, s subject) {
	if s.row == nil || s.row.State != trigger.Error {
		askToSelect(c, "a trigger that is in error")
		return
	}
	perform(c, "Cleared the error of "+nameOf(s.row)+".", func(ctx context.Context) error { return c.control.ResetError(ctx, s.key) })
}

func remove(c *console, s subject) {
	if s.row == nil {
		askToSelect(c, "a trigger in the queue")
		return
	}
	if !wording.IsPendingRun(s.row) && s.row.Source.File != "" {
		pointToFile(c, s.row, "remove")
		return
	}
	name, text := "trigger "+nameOf(s.row), "Its job goes too, unless it is durable or has other triggers. History stays."
	removal := core.Change{RemoveTriggers: []job.Key{s.key}}
	switch {
	case s.row.ByHand:
		name, text = "job "+nameOf(s.row), "History stays."
		removal = core.Change{RemoveJobs: []job.Key{s.job}}
	case wording.IsPendingRun(s.row):
		name, text = "the pending "+cmp.Or(string(s.row.Origin), "step")+" run of "+nameOf(s.row), "It will not run."
	}
	confirm(c, "Delete "+name+"?", text, "delete", func() {
		perform(c, "Deleted "+name+".", func(ctx context.Context) error { return c.control.Apply(ctx, removal) })
	})
}
