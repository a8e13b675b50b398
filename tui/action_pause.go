package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

var (
	everything = job.Target{All: true}
	noTarget   job.Target
)

func pauseGroup(c *console, s subject) {
	if s.group == noTarget {
		askToSelect(c, "a group or a trigger")
		return
	}
	pause(c, s.group, 0, "")
}

func resumeGroup(c *console, s subject) {
	if s.group == noTarget {
		askToSelect(c, "a group or a trigger")
		return
	}
	resume(c, s.group)
}

func togglePause(c *console, s subject) {
	switch {
	case s.pausable == noTarget:
		askToSelect(c, "a trigger or a group")
	case s.pause == nil:
		pause(c, s.pausable, 0, "")
	case s.pause.Target.All && (s.row != nil || !s.pausable.All):
		c.footer.warn("Everything is paused. R resumes it.")
	case s.pause.Target.Group != "" && s.row != nil:
		c.footer.warn("Group " + s.pause.Target.Group + " is paused. r resumes it.")
	case s.pause.Target.Job != "":
		resume(c, s.pause.Target)
	default:
		resume(c, s.pausable)
	}
}

func pauseAWhile(c *console, s subject) {
	if s.pausable == noTarget {
		askToSelect(c, "a trigger or a group")
		return
	}
	askHowLong(c, s.pausable, "")
}

// pauseWithReason asks why, and then for how long.
func pauseWithReason(c *console, s subject) {
	if s.pausable == noTarget {
		askToSelect(c, "a trigger or a group")
		return
	}
	p := openPrompt(c, "Pause "+wording.Target(s.pausable)+" because ", "")
	p.accept = func(reason string) error {
		reason = strings.TrimSpace(reason)
		if reason == "" {
			return errors.New("type a reason; space pauses without one")
		}
		askHowLong(c, s.pausable, reason)
		return nil
	}
}

// askHowLong pauses for the time that the user types. With a reason, that may be none.
func askHowLong(c *console, target job.Target, reason string) {
	placeholder := "30m, 2h, 1d"
	if reason != "" {
		placeholder = "until resumed · " + placeholder
	}
	p := openPrompt(c, "Pause "+wording.Target(target)+" for ", placeholder)
	p.accept = func(text string) error {
		if text == "" && reason != "" {
			pause(c, target, 0, reason)
			return nil
		}
		d, err := timetext.ParseLength(text)
		if err != nil {
			return err
		}
		pause(c, target, d, reason)
		return nil
	}
}

// pause pauses a target for a time or, if that is 0, until it is resumed.
func pause(c *console, target job.Target, d time.Duration, reason string) {
	do := func(ctx context.Context) (core.Effect, error) {
		return c.control.Pause(core.WithReason(ctx, reason), target, d)
	}
	call(c, do, func(effect core.Effect) {
		report := wording.Paused(target, d, effect)
		if report.Done != "" {
			report.Done += " Running jobs go on."
		}
		c.footer.report(report)
	})
}

func resume(c *console, target job.Target) {
	askAboutMissed(c, "Resume "+wording.Target(target)+"?", target, func(missed core.Missed) {
		do := func(ctx context.Context) (core.Effect, error) { return c.control.Resume(ctx, target, missed) }
		call(c, do, func(effect core.Effect) { c.footer.report(wording.Resumed(target, effect)) })
	})
}

// askAboutMissed calls proceed at once if resuming target sets off no missed
// fires, and otherwise with what the user wants done about them.
func askAboutMissed(c *console, title string, target job.Target, proceed func(core.Missed)) {
	load := func(ctx context.Context) (core.Effect, error) { return c.control.Owed(ctx, target) }
	call(c, load, func(owed core.Effect) {
		if owed.Fires == 0 || owed.Runs == 0 {
			proceed(core.FollowPolicy)
			return
		}
		c.dialogs.push(&question{
			title: title,
			text: fmt.Sprintf("Missed meanwhile: %s. Following the misfire policies starts %s now.",
				plural.Count(owed.Fires, "fire"), plural.Count(owed.Runs, "run")),
			choices: []choice{
				{"enter", "follow policies", func() { proceed(core.FollowPolicy) }},
				{"s", "skip them", func() { proceed(core.SkipMissed) }},
			},
		})
	})
}
