package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// version returns a file whose jobs have its name as their description, and in their triggers' keys.
func version(folder, name string, keys ...job.Key) []File {
	f := File{Path: folder + "/jobs.toml"}
	source := job.Source{File: f.Path, Line: 1}
	for _, key := range keys {
		f.Definitions.Jobs = append(f.Definitions.Jobs, job.Job{Key: key, Description: name, Source: source})
		f.Definitions.Triggers = append(f.Definitions.Triggers,
			trigger.Trigger{Key: key + job.Key("-"+name), Job: key, Schedule: trigger.Every(time.Hour), Source: source})
	}
	return []File{f}
}

func (f fixture) expectSchedule(v core.Viewer, when, want string) {
	f.Helper()
	defs, err := v.Export(f.Context())
	f.check(err)
	var got []string
	for _, j := range defs.Jobs {
		got = append(got, string(j.Key)+"="+j.Description)
	}
	if strings.Join(got, " ") != want || len(defs.Triggers) != len(defs.Jobs) {
		f.Errorf("%s: got %q with %d triggers, want %q", when, got, len(defs.Triggers), want)
	}
}

func (f fixture) deploy(name string, files []File) *Node {
	f.Helper()
	n := f.join(Options{Name: name}, nil)
	f.check(n.SetFiles(f.Context(), files))
	return n
}

// wait has the leader see the nodes as they are now, and again once a version's life has passed.
func (f fixture) wait(leader *Node) {
	f.Helper()
	f.check(leader.Start(f.Context()))
	files := &leader.leadership.Load().files
	files.expireVersions(time.Now())
	files.expireVersions(time.Now().Add(versionLife))
}

func rollingDeploy(f fixture) {
	const mixed = "both=v2 new=v2 old=v1"
	v1, v2 := version("/app", "v1", "both", "old"), version("/app", "v2", "both", "new")
	a, b := f.deploy("a", v1), f.deploy("b", v1)
	f.check(a.SetFiles(f.Context(), v2))
	f.expectSchedule(a, "with both versions running", mixed)
	if notices := f.status(b).Notices; len(notices) != 1 || !strings.Contains(notices[0], "different versions") {
		f.Errorf("notices: %q", notices)
	}

	f.check(b.Shutdown(f.Context()))
	b = f.deploy("b", v1)
	c := f.deploy("c", version("/elsewhere", "v1", "both", "old"))
	f.depose(a)
	f.expectSchedule(c, "after old nodes start, and the leader changes", mixed)

	clash := version("/app", "v3", "by-hand")
	f.check(a.Schedule(f.Context(), job.Job{Key: "by-hand"}, every(time.Hour)))
	if err := b.SetFiles(f.Context(), clash); !errors.Is(err, core.ErrExists) {
		f.Errorf("a file that clashes: %v", err)
	}
	f.check(a.Remove(f.Context(), "by-hand"))

	f.check(b.SetFiles(f.Context(), v2))
	f.check(errors.Join(c.Shutdown(f.Context()), b.Shutdown(f.Context())))
	f.expectSchedule(a, "just after the last old node stops", mixed)
	f.wait(a)
	f.expectSchedule(a, "a while later", "both=v2 new=v2")
	if notices := f.status(a).Notices; len(notices) > 0 {
		f.Errorf("notices: %q", notices)
	}
}

func renamedJob(f fixture) {
	release := func(folder, name string, keys ...job.Key) []File {
		files := version(folder, name, append(keys, "both")...)
		for i := range keys {
			files[0].Definitions.Jobs[i].Command = &job.Command{Line: "./bill", Dir: folder}
		}
		return files
	}
	a := f.deploy("a", release("/srv/1", "v1", "bill"))
	changed := release("/srv/2", "v2", "invoice")
	changed[0].Definitions.Jobs[0].Command.Env = map[string]string{"CURRENCY": "EUR"}
	changed[0].Definitions.Triggers[0].Schedule = trigger.Every(time.Minute)
	f.deploy("b", changed)
	f.expectSchedule(a, "amid the deploy", "both=v2 invoice=v2")
}

// The versions share no job, so only a node's move from one to the other relates them.
func renamedOnlyJob(f fixture) {
	release := func(folder, name string, key job.Key) []File {
		files := version(folder, name, key)
		files[0].Definitions.Jobs[0].Command = &job.Command{Line: "./bill"}
		return files
	}
	v1, v2 := release("/srv/1", "v1", "bill"), release("/srv/2", "v2", "invoice")
	a, b, c := f.deploy("a", v1), f.deploy("b", v1), f.deploy("c", v1)
	f.deploy("other", release("/srv/1", "x", "unrelated"))
	f.check(b.SetFiles(f.Context(), v2))
	f.expectSchedule(a, "with one node updated", "invoice=v2 unrelated=x")
	f.check(c.SetFiles(f.Context(), v2))
	f.check(a.SetFiles(f.Context(), v1))
	f.expectSchedule(a, "after an old node restarts", "invoice=v2 unrelated=x")
	f.check(errors.Join(b.Shutdown(f.Context()), c.Shutdown(f.Context())))
	f.wait(a)
	f.expectSchedule(a, "after the new nodes have gone", "bill=v1 unrelated=x")
}

func stepsAndLocks(f fixture) {
	files := version("/app", "v1", "dump", "upload")
	defs := &files[0].Definitions
	defs.Triggers[1].Schedule, defs.Triggers[1].After = nil, []string{"dump"}
	defs.Locks = []job.Lock{{Name: "disk", Slots: 2, Source: defs.Jobs[0].Source}}
	got, err := f.deploy("a", files).Export(f.Context())
	if f.check(err); len(got.Locks) != 1 || got.Locks[0].Slots != 2 || !got.Triggers[1].IsStep() {
		f.Errorf("got %+v", got)
	}
}

func rollBack(f fixture) {
	a := f.deploy("a", version("/app", "v1", "both"))
	canary, other := f.deploy("canary", version("/app", "v2", "both", "new")), f.deploy("other", version("/app", "x", "unrelated"))
	f.check(errors.Join(canary.Shutdown(f.Context()), other.Shutdown(f.Context())))
	f.wait(a)
	f.expectSchedule(a, "after the canary has gone", "both=v1 unrelated=x")
	if paths, err := a.Forget(f.Context(), "a"); err != nil || len(paths) > 0 {
		f.Errorf("a running node was forgotten: %v, %v", paths, err)
	}
	_, err := a.Forget(f.Context(), "other")
	f.check(err)
	f.expectSchedule(a, "after a node is forgotten", "both=v1")
}

func localFiles(f fixture) {
	crontab := []File{{Path: "/etc/crontab", Local: true, Definitions: core.Definitions{
		Jobs: []job.Job{{Key: "crontab/tick", Func: "a"}, {Key: "crontab/boot", Func: "a"}},
		Triggers: []trigger.Trigger{
			{Key: "crontab/tick", Job: "crontab/tick", Schedule: trigger.Every(20 * time.Millisecond)},
			{Key: "crontab/boot", Job: "crontab/boot", Schedule: trigger.AtBoot()},
		},
	}}}
	start := func(host, boot string) *Node {
		n := f.idleWith(Config{Host: host, Boot: boot})
		n.Register("a", nothing)
		f.check(n.Start(f.Context()))
		f.check(n.SetFiles(f.Context(), crontab))
		return n
	}
	web, db := start("web", "1"), start("db", "1")
	ok := func(key job.Key) []job.Run {
		return f.history(web, journal.Query{Job: key, Outcomes: []job.Outcome{job.OK}})
	}
	for _, boot := range []string{"1", "2", "2"} {
		ticks := len(ok("crontab@db/tick"))
		f.eventually("the entries run", func() bool { return len(ok("crontab@db/tick")) > ticks+5 && len(ok("crontab@web/tick")) > 5 })
		f.check(db.Shutdown(f.Context()))
		db = start("db", boot)
	}
	if web, db := len(ok("crontab@web/boot")), len(ok("crontab@db/boot")); web != 1 || db != 2 {
		f.Errorf("@reboot ran %d times in one boot and %d times in two", web, db)
	}
	for _, run := range ok("") {
		if host, _, _ := strings.Cut(run.Node, "-"); run.Job.Group() != "crontab@"+host {
			f.Errorf("%s ran on %s", run.Job, run.Node)
		}
	}
}

func TestPinZone(t *testing.T) {
	var defs core.Definitions
	for _, spec := range []trigger.Spec{
		{Cron: "0 9 * * *"}, {Every: "2 days"}, {Every: "1h", Between: "09:00-17:00"},
		{Cron: "0 9 * * *", TZ: "Europe/Oslo"}, {Every: "1h"}, {Cron: "@reboot"}, {At: "2030-01-01 09:00"},
	} {
		schedule, err := spec.Parse()
		if err != nil {
			t.Fatal(err)
		}
		defs.Triggers = append(defs.Triggers, trigger.Trigger{Schedule: schedule})
	}
	defs.Calendars = []trigger.Calendar{{Name: "holidays"}}
	pinned, err := pinZone(defs, "Asia/Tokyo")
	if err != nil {
		t.Fatal(err)
	}
	zones := []string{pinned.Calendars[0].Zone.String()}
	for _, t := range pinned.Triggers {
		zones = append(zones, trigger.SpecOf(t.Schedule).TZ)
	}
	if want := []string{"Asia/Tokyo", "Asia/Tokyo", "Asia/Tokyo", "Asia/Tokyo", "Europe/Oslo", "", "", ""}; !slices.Equal(zones, want) {
		t.Errorf("got %q, want %q", zones, want)
	}
	if _, err := pinZone(defs, ""); !errors.Is(err, core.ErrInvalid) {
		t.Errorf("with no name for the zone: %v", err)
	}
}
