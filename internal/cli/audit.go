package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

func (a *app) auditCommand() *cobra.Command {
	var q core.AuditQuery
	cmd := &cobra.Command{
		Use:   "audit [KEY]",
		Short: "List who changed what, when and why",
		Long: `List who paused, resumed, ran, killed, added, edited or reloaded what, newest first:
all changes, or those of a job or a trigger with the pauses of its group and of everything.`,
		Example: `  belfry audit
  belfry audit backup -n 7 --json`,
		Args:              takes(0, 1, "one key"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withState(ctx, toLook, func(s session) error {
				entries, err := readAudit(ctx, s, q, args)
				if err != nil {
					return err
				}
				if len(entries) == 0 {
					a.say("No such change is on record.")
				}
				return a.printAudit(entries)
			})
		}),
	}
	cmd.Flags().VarP(parsed(&q.Limit, parsePositive), "count", "n", fmt.Sprintf("list at most `N` (default %d)", journal.DefaultLimit))
	a.jsonFlag(cmd)
	return cmd
}

// readAudit also finds a job that has been removed, by its full key.
func readAudit(ctx context.Context, v core.Viewer, q core.AuditQuery, args []string) ([]core.AuditEntry, error) {
	if len(args) == 0 {
		return v.Audit(ctx, q)
	}
	match, keyErr := findKey(ctx, v, args[0])
	if keyErr != nil && !errors.Is(keyErr, core.ErrNotFound) {
		return nil, keyErr
	}
	q.Key = cmp.Or(match.Trigger, match.Job, job.Key(args[0]).Canonical())
	entries, err := v.Audit(ctx, q)
	if err == nil && keyErr != nil && !slices.ContainsFunc(entries, func(e core.AuditEntry) bool { return e.Job != "" }) {
		return nil, keyErr
	}
	return entries, err
}

type auditJSON struct {
	Time   time.Time `json:"time"`
	User   string    `json:"user"`
	Action string    `json:"action"`
	Target string    `json:"target"`
	Reason *string   `json:"reason"`
	Job    *job.Key  `json:"job"`
	Detail *string   `json:"detail"`
}

func auditObject(e core.AuditEntry) auditJSON {
	return auditJSON{e.Time.Local(), e.User, e.Action, e.Target, orNull(e.Reason), orNull(e.Job), orNull(e.Detail)}
}

func (a *app) printAudit(entries []core.AuditEntry) error {
	table, clock := a.out.table("TIME", "USER", "ACTION", "TARGET", "NOTE"), clockAt(time.Now())
	for _, e := range entries {
		if !a.json {
			table.add(plain(clock.Time(e.Time)), plain(e.User), plain(e.Action), plain(wording.ChangeTarget(e)), plain(wording.ChangeNote(e)))
		} else if err := a.out.object(auditObject(e)); err != nil {
			return err
		}
	}
	table.print()
	return nil
}

// reasonFlag gives a command that changes something a --reason, for the audit.
func reasonFlag(cmd *cobra.Command) {
	reason := cmd.Flags().String("reason", "", "a `text` that says why, for 'belfry audit'")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) { cmd.SetContext(core.WithReason(cmd.Context(), *reason)) }
}
