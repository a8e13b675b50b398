package wording

import (
	"slices"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

var (
	noon  = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	clock = Clock{Now: noon, Zone: time.UTC}
)

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestATimeHasAsMuchOfItsDateAsIsNeeded(t *testing.T) {
	equal(t, clock.Time(noon.Add(time.Hour)), "13:00:00")
	equal(t, clock.Time(noon.Add(-13*time.Hour)), "Sun 23:00")
	equal(t, clock.Time(noon.AddDate(1, 0, 0)), "2028-03-01")
	equal(t, Clock{Now: noon, Zone: time.FixedZone("", 3600), Dated: true}.Time(noon), "2027-03-01 13:00:00")
}

func TestReason(t *testing.T) {
	due, later := noon.Add(-time.Minute), noon.Add(time.Minute)
	groupPause := &core.Pause{Target: job.Target{Group: "etl"}, Since: due, Until: later}
	worker := &trigger.Wait{Kind: trigger.ForWorker, What: "a worker", Holders: []trigger.Holder{{Job: "etl/hog", Run: 7}}}
	lock := &trigger.Wait{Kind: trigger.ForLock, What: "db", Holders: worker.Holders}
	flow := &trigger.Wait{Kind: trigger.ForFlow, What: "flow 7 to end"}
	running := core.Status{Mode: core.Running}
	for _, c := range []struct {
		row    core.Row
		status core.Status
		want   string
	}{
		{core.Row{State: trigger.Waiting, Next: later}, core.Status{Mode: core.Running, Backlog: 1}, ""},
		{core.Row{State: trigger.Complete, Recent: []core.RunSummary{{Outcome: job.Failed}}}, running, ""},
		{core.Row{State: trigger.Waiting, Next: due, Wait: worker}, running, "waits for a worker, held by etl/hog (run 7), since 11:59:00"},
		{core.Row{State: trigger.Waiting, Next: due, Wait: worker, Overdue: "it waits for " + worker.String()}, running, "overdue: it waits for a worker, held by etl/hog (run 7)"},
		{core.Row{State: trigger.Waiting, Next: due}, core.Status{Mode: core.Standby, Backlog: 1}, "due, but the scheduler is not firing"},
		{core.Row{State: trigger.Waiting, Next: due, Wait: lock}, running, "waits for db, held by etl/hog (run 7), since 11:59:00"},
		{core.Row{State: trigger.Blocked, Next: later, Wait: flow}, running, "waits for flow 7 to end"},
		{core.Row{State: trigger.Blocked, Next: due, Wait: flow}, running, "waits for flow 7 to end since 11:59:00"},
		{core.Row{State: trigger.Waiting, Root: "dump", Wait: &trigger.Wait{Kind: trigger.ForFlow, What: "dump in flow 7"}}, running, "waits for dump in flow 7"},
		{core.Row{Origin: job.Backfill, Progress: &core.Progress{Slot: due, Current: 2, Total: 9}}, running, "backfill at slot 2 of 9, 11:59:00"},
		{
			core.Row{State: trigger.Paused, Pause: &core.Pause{Target: job.Target{Group: "etl"}, Since: due, User: "ann", Reason: "disk swap"}}, running,
			"group etl is paused since 11:59:00, by ann: disk swap",
		},
		{core.Row{Next: later, MovedFrom: noon.AddDate(0, 0, -1), MovedBy: "bank"}, running, "moved from Sun 28 Feb, which calendar bank excludes"},
		{core.Row{State: trigger.Executing, Next: later, Run: 7}, running, "run 7 is running"},
		{core.Row{State: trigger.Executing, Next: due, Run: 7, Overdue: "no success"}, running, "overdue: no success; due, but its run 7 is still going"},
		{core.Row{State: trigger.Error, Next: due, Error: "bad token=abc"}, running, "in error until it is cleared: bad token=xxxxx"},
		{core.Row{State: trigger.Waiting, Next: later, MovedBy: "bank"}, running, "calendar bank excludes an earlier time"},
		{
			core.Row{State: trigger.PausedBlocked, Job: "etl/load", Run: 7, Pause: groupPause}, running,
			"group etl is paused since 11:59:00, until 12:01:00; blocked by run 7 of etl/load",
		},
	} {
		equal(t, Reason(&c.row, &c.status, clock), c.want)
	}
}

func TestCausesHaveBriefFormsAndRememberAFailure(t *testing.T) {
	row := core.Row{
		State: trigger.Paused, Pause: &core.Pause{Target: job.Target{Group: "etl"}, Since: noon.Add(-4 * time.Minute)},
		Recent: []core.RunSummary{{Outcome: job.OK}, {Outcome: job.TimedOut}, {Outcome: job.Missed}},
	}
	causes := Causes(&row, &core.Status{Mode: core.Running}, clock)
	if len(causes) != 2 || !slices.Equal(causes[0].Briefs, []string{"group paused 4m ago", "by group, 4m ago"}) || causes[1].Text != "last run: timeout" {
		t.Errorf("got %v", causes)
	}
}

func TestRunNotes(t *testing.T) {
	for _, c := range []struct {
		run         job.Run
		brief, full string
	}{
		{job.Run{Outcome: job.OK, Attempt: 1}, "", ""},
		{job.Run{Outcome: job.OK, Attempt: 1, Origin: job.Manual, Trigger: "made-up"}, "manual", "manual"},
		{job.Run{Outcome: job.OK, Attempt: 2, Origin: job.Recovery}, "recovery, attempt 2", "recovery, attempt 2"},
		{job.Run{Outcome: job.Missed, Missed: 1200, Scheduled: noon, Reason: "paused"}, "×1,200, paused", "1200 fires from 12:00:00; paused"},
		{
			job.Run{Outcome: job.Failed, Attempt: 2, Origin: job.Retry, Trigger: "night", Late: 2 * time.Second, Reason: "GET https://abc@host"},
			"GET https://xxxxx@host, attempt 2", "GET https://xxxxx@host; attempt 2; trigger night; 2.0s late",
		},
	} {
		equal(t, RunNote(&c.run), c.brief)
		equal(t, FullRunNote(&c.run, clock), c.full)
	}
}

func TestEnded(t *testing.T) {
	run := job.Run{ID: 7, Job: "DEFAULT/load", Outcome: job.Failed, Reason: "exit 3", Started: noon, Finished: noon.Add(2 * time.Second)}
	equal(t, Ended(&run), "run 7 of load: failed after 2.0s: exit 3")
	equal(t, Ended(&job.Run{ID: 8, Job: "load", Outcome: job.Vetoed}), "run 8 of load: vetoed")
}

func TestAReportClaimsOnlyWhatWasDone(t *testing.T) {
	load, etl := job.Target{Job: "etl/load"}, job.Target{Group: "etl"}
	for _, c := range []struct{ got, want Report }{
		{Paused(load, 0, core.Effect{Triggers: 1}), Report{Done: "Paused job etl/load."}},
		{Paused(etl, 2*time.Hour, core.Effect{Triggers: 1}), Report{Done: "Paused group etl (1 trigger) for 2h."}},
		{Paused(etl, 0, core.Effect{}), Report{"Paused group etl (0 triggers).", "It has no triggers; the pause will hold any that are added."}},
		{Paused(etl, 0, core.Effect{Unchanged: true}), Unchanged("group etl is paused already")},
		{Paused(load, 0, core.Effect{Unchanged: true}), Unchanged("job etl/load has no trigger to pause")},
		{Resumed(load, core.Effect{Triggers: 1, Fires: 3, Runs: 1}), Report{Done: "Resumed job etl/load: this sets off 1 run for 3 missed fires."}},
		{Resumed(load, core.Effect{Triggers: 1, Fires: 3}), Report{Done: "Resumed job etl/load, skipping 3 missed fires."}},
		{Resumed(etl, core.Effect{Triggers: 2, StillPaused: 1}), Report{"Resumed group etl (2 triggers).", "Another pause still holds 1 trigger."}},
		{Resumed(etl, core.Effect{Unchanged: true}), Unchanged("there was no pause of group etl to lift")},
		{Resumed(etl, core.Effect{Unchanged: true, Fires: 1}), Report{"Skipping 1 missed fire.", "There was no pause of group etl to lift."}},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestAlarmsComeGravestFirstAndHoldNoSecrets(t *testing.T) {
	status := core.Status{Mode: core.Standby, Fault: "postgres://me:abc@db is down", Pause: &core.Pause{Since: noon}, Notices: []string{"token=abc"}}
	want := []Alarm{
		{Phrase{"Nothing fires: postgres://me:xxxxx@db is down", Bad}, JournalFault},
		{Phrase{"In standby: nothing fires.", Warning}, InStandby},
		{Phrase{"Everything is paused since 12:00:00.", Warning}, AllPaused},
		{Phrase{"token=xxxxx", Warning}, Notice},
	}
	if got := Alarms(&status, clock); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	equal(t, Condition(&status).Text, "fault")
}

func TestLock(t *testing.T) {
	holders := []trigger.Holder{{Job: "etl/hog", Run: 7}}
	equal(t, Lock(core.LockStatus{Name: "db", Slots: 1, Held: 1, Holders: holders, Waiters: 2}), "db, held by etl/hog (run 7); 2 waiting")
	equal(t, Lock(core.LockStatus{Name: "db", Slots: 4, Held: 3, Holders: holders}), "db (3 of 4 slots), held by etl/hog (run 7) and 2 more")
	equal(t, Lock(core.LockStatus{Name: "db", Slots: 1, Waiters: 1}), "db (0 of 1 slot); 1 waiting")
}

func TestARunInAFlowSaysWhyItExists(t *testing.T) {
	rerun := job.Run{Job: "a", Trigger: "a", Origin: job.Rerun, Attempt: 1, Outcome: job.OK, Flow: 7, Scheduled: noon}
	equal(t, FullRunNote(&rerun, clock), "rerun for 12:00:00; flow 7")
	skipped := job.Run{ID: 9, Job: "b", Trigger: "b", Outcome: job.Skipped, Flow: 7, Reason: "a failed (run 7)"}
	equal(t, Ended(&skipped), "run 9 of b: skipped: a failed (run 7)")
}

func TestOnlyAStepsTurnGoesByItsJobsKey(t *testing.T) {
	equal(t, string(RowKey(&core.Row{Trigger: "t", Job: "j", Flow: 7})), "t")
	equal(t, string(RowKey(&core.Row{Trigger: "t#7", Job: "j", Flow: 7, Step: true})), "j")
}

func TestAnEndIsSaidOnceAndWithKeysAsTheyAreTyped(t *testing.T) {
	equal(t, Ended(&job.Run{ID: 3, Job: "a", Outcome: job.TimedOut, Reason: "timed out after 1s"}), "run 3 of a: timed out after 1s")
	equal(t, Ended(&job.Run{ID: 4, Job: "b", Outcome: job.Skipped, Reason: "DEFAULT/a failed (run 3)"}), "run 4 of b: skipped: a failed (run 3)")
}

func TestAWaitForRoomIsNoWaitForAWorker(t *testing.T) {
	equal(t, Pool(&core.Status{Workers: core.Unlimited, Busy: 216, Backlog: 44, Limited: 44}),
		"216 of unlimited workers busy; 44 triggers waiting for room under the system's limits")
}
