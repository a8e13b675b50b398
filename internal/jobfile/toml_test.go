package jobfile_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

func TestJobFileSetsEveryField(t *testing.T) {
	const path = "testdata/everything.toml"
	data, err := jobfile.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	f, err := jobfile.Parse(path, data, jobfile.Options{Now: now, Cluster: true})
	if err != nil {
		t.Fatal(err)
	}
	folder, _ := filepath.Abs("testdata")
	berlin, _ := trigger.LoadZone("Europe/Berlin")
	everyone := job.Alert{URL: "https://hooks.example.com/all"}

	wantSame(t, f.Jobs[0], job.Job{
		Key:         "nightly/backup",
		Description: "Dump the \"shop\"\tdatabase",
		Command: &job.Command{
			Line: "pg_dump shop |\n  gzip > 'shop.gz'", Shell: "/bin/bash", Dir: filepath.Join(folder, "dumps"),
			Stdin: "yes\n", User: "postgres", CleanEnv: true,
			Env:  map[string]string{"PGUSER": "backup", "odd name": `a\b`, "PORT": "5432"},
			Mail: &job.Mail{To: "ops@example.com", FailureOnly: true},
		},
		Data:       job.Data{"region": "north"},
		Concurrent: true, Durable: true, Recover: true, Queue: "db",
		Timeout: 30 * time.Minute, Retries: 3, Backoff: time.Minute, Overdue: 26 * time.Hour,
		Notify: []job.Alert{
			everyone,
			{Command: &job.Command{Args: []string{"page", "--urgent"}, Dir: folder}, On: []job.Trouble{job.OnFailed, job.OnOverdue}},
			{URL: "https://pager.example.com/events", Headers: map[string]string{"Authorization": "Token 0123"}},
		},
		Source: job.Source{File: path, Line: 19},
	})
	wantSame(t, f.Triggers[0], trigger.Trigger{
		Key: "nightly/backup", Job: "nightly/backup", Schedule: trigger.MustCron("30 2 * * *", berlin),
		Start: time.Date(2027, 2, 1, 0, 0, 0, 0, berlin), End: time.Date(2027, 12, 31, 12, 0, 0, 0, time.UTC),
		Times: 200, Priority: new(0), Calendar: "closed", Jitter: 5 * time.Minute,
		Misfire: trigger.Skip, MisfireThreshold: time.Minute, Paused: true,
		Source: job.Source{File: path, Line: 43},
	})
	rest := behaviour(f.Definitions)
	wantSame(t, rest.Jobs[1:5], []job.Job{
		{Key: "ping", Request: &job.Request{Method: "POST", URL: "http://localhost:8080/health", Headers: map[string]string{"Accept": "*/*"}, Body: "{}"}},
		{Key: "compact", Func: "store.Compact", Notify: []job.Alert{everyone}},
		{Key: "warm", Command: &job.Command{Args: []string{"./warm", "--all"}, Dir: "~", Mail: &job.Mail{}}, Notify: []job.Alert{everyone}},
		{Key: "by-hand", Command: &job.Command{Line: "true", Dir: folder}, Durable: true, Notify: []job.Alert{everyone}},
	})
	wantSame(t, rest.Jobs[5:7], []job.Job{{
		Key: "with-secrets", Durable: true, SecretPing: job.Secret{Env: "PING_URL"},
		Command: &job.Command{
			Line: "./deploy", Dir: folder, EnvFiles: []string{filepath.Join(folder, "common.env"), "~/own.env"},
			Env:       map[string]string{"PLAIN": "text"},
			SecretEnv: map[string]job.Secret{"TOKEN": {Env: "DEPLOY_TOKEN"}, "KEY": {File: filepath.Join(folder, "keys/deploy")}},
		},
		Notify: []job.Alert{
			everyone,
			{SecretURL: job.Secret{Env: "SLACK_URL"}},
			{SecretURL: job.Secret{File: "/run/secrets/pager"}, SecretHeaders: map[string]job.Secret{"Authorization": {Env: "PAGER"}}},
		},
	}, {
		Key: "secret-request", Durable: true, Ping: "https://ping.example.com/1", Notify: []job.Alert{everyone},
		Request: &job.Request{
			SecretURL: job.Secret{Env: "HOOK"}, Headers: map[string]string{"Accept": "text/plain"},
			SecretHeaders: map[string]job.Secret{"X-Key": {File: "~/key"}},
		},
	}})

	window, atOnce, launch := f.Triggers[1], f.Triggers[2], f.Triggers[3]
	wantSame(t, []job.Key{window.Key, atOnce.Key, launch.Key, launch.Job}, []job.Key{"ping", "ping-2", "events/launch", "ping"})
	wantSame(t, launch.Data, job.Data{"deep": "true"})
	wantFires(t, window, "Jan 4 08:00:00", "Jan 4 08:15:00")
	wantFires(t, atOnce, "Jan 4 00:00:00", "Jan 4 00:01:30")
	wantFires(t, launch, "Mar 1 15:00:00", "end")

	wantSame(t, trigger.CalendarSpecOf(&f.Calendars[0]).Dates, []string{"2027-03-26", "12-25", "2027-05-03", "2027-05-04"})
	wantSame(t, []string{f.Calendars[0].Zone.String(), f.Calendars[1].Zone.String(), f.Calendars[1].Base}, []string{"Europe/Berlin", "Asia/Tokyo", "closed"})
	wantSame(t, f.Includes, []string{filepath.Join(folder, "holidays.ics")})
	wantSame(t, f.Workers, new(4))
	wantProblems(t, f.Warnings)
}

const jobHead = "[[job]]\nname = \"a\"\nrun = \"true\"\n"

func TestJobFileForgivesSpellings(t *testing.T) {
	for clean, spellings := range map[string][]string{
		`every = "1h30m"`:                       {`every = "90m"`, `every = "1h 30m"`, `every = " 90 Minutes "`},
		`timeout = "24h"`:                       {`timeout = "1d"`},
		`every = "2 days"`:                      {`every = "2 DAYS"`},
		`at = "2027-03-01T09:00:00Z"`:           {`at = "2027-03-01 09:00"`, `at = 2027-03-01 09:00:00`, `at = 2027-03-01T10:00:00+01:00`},
		"every = '1h'\ndays = ['sat']":          {"every = '1h'\ndays = 'Saturday'"},
		"cron = '@daily'\nmisfire = 'catch-up'": {"cron = '@daily'\nmisfire = 'Catch-Up'"},
		"retries = 10\nrecover = true":          {"retries = '10'\nrecover = 'True'", "retries = 0xA\nrecover = 'yes'"},
		"env = { A = '1' }":                     {"env.A = 1", "[job.env]\nA = '1'"},
	} {
		want := parse(t, "jobs.toml", jobHead+clean, jobfile.Options{})
		for _, spelling := range spellings {
			t.Run(spelling, func(t *testing.T) {
				wantSame(t, parse(t, "jobs.toml", jobHead+spelling, jobfile.Options{}), want)
			})
		}
	}
}

func TestEndDateIncludesItsDay(t *testing.T) {
	f := parse(t, "jobs.toml", jobHead+"cron = '0 9 * * *'\nend = 2027-01-05", jobfile.Options{})
	wantFires(t, f.Triggers[0], "Jan 4 09:00:00", "Jan 5 09:00:00", "end")
}

func TestJobZoneReachesItsTriggers(t *testing.T) {
	f := parse(t, "jobs.toml", jobHead+"tz = 'Asia/Tokyo'\n[[job.trigger]]\ncron = '0 10 * * *'", jobfile.Options{})
	wantFires(t, f.Triggers[0], "Jan 4 01:00:00")
}

func TestJobFileErrors(t *testing.T) {
	for text, want := range map[string][]string{
		jobHead + `timout = "5m"`:                             {`:4: unknown key "timout" in a job; did you mean "timeout"?`},
		jobHead + `schedule = "@daily"`:                       {`:4: …did you mean "cron"?`},
		jobHead + `workers = 3`:                               {`:4: …move it up`},
		jobHead + "[[job.trigger]]\nevery='1h'\nretries = 1":  {`:6: …move it up`},
		jobHead + `timeout = 30`:                              {`:4: timeout: …unit`},
		jobHead + `every = 30`:                                {`:4: every: …unit`},
		jobHead + `timeout = 30m`:                             {`:4: not valid TOML…quotes`},
		jobHead + `at = "01/02/2027"`:                         {`:4: at: …01/02/2027`},
		jobHead + `cron = "61 * * * *"`:                       {`:4: cron: …minute`},
		jobHead + `cron = ""`:                                 {`:4: cron is empty`},
		jobHead + "cron = '@daily'\nevery = '1h'":             {`:5: …exactly one`},
		jobHead + "cron = '@daily'\nmisfire = 'fire-now'":     {`:5: misfire: `},
		jobHead + "cron = '@daily'\ntimes = 0":                {`:5: times: `},
		jobHead + "cron = '@daily'\ntz = 'Mars/Base'":         {`:5: tz: …Mars/Base`},
		jobHead + `paused = true`:                             {`:4: paused has no effect without cron, every or at`},
		jobHead + `retries = -1`:                              {`:4: retries: `},
		jobHead + `recover = "maybe"`:                         {`:4: recover: …neither`},
		jobHead + `env = ["A=1"]`:                             {`:4: env must be a table, not an array`},
		jobHead + `data.a.b = 1`:                              {`:4: data: …quotes`},
		jobHead + `name = "b"`:                                {`:4: "name" is already set on line 2`},
		jobHead + `http = "http://localhost"`:                 {`:1: …both a command and an HTTP request`},
		jobHead + `notify = { on = "failed" }`:                {`:4: notify needs either run or url`},
		jobHead + `notify = { run = "x", on = "crash" }`:      {`:4: on: "crash" is not one of`},
		jobHead + "[[job.trigger]]\nname = 'b'":               {`:4: a trigger needs one of cron, every and at`},
		jobHead + "every = '1h'\n" + jobHead + "every = '2h'": {`jobs.toml:5: job "DEFAULT/a" is already defined at jobs.toml:1`},
		"[[job]]\nrun = 'x'\nevery = '1h'":                    {`:1: a job needs a name`},
		"[[job]]\nname = 'a'":                                 {`:1: a job needs something to do`},
		"[[job]]\nname = 'a'\nrun = ' '":                      {`:1: …command is empty`},
		"[[job]]\nname = 'a/b/c'\nrun = 'x'":                  {`:2: …slash`},
		"[[job]]\nname = 'a'\nhttp = 'http://h'\nuser = 'u'":  {`:4: user has no effect without run`},
		"[[job]]\rname = 'a'\rrun = 'a'\r":                    {`:1: …carriage return`},
		"```toml\n" + jobHead:                                 {":1: …remove the ```"},
		"[[jobs]]\nname = 'a'":                                {`:1: unknown key "jobs" in the file; did you mean "job"?`},
		"job = 3":                                             {`:1: job must be a table`},
		"[calendar]\ndates = ['12-25']":                       {`:2: a calendar is a table with a name`},
		"[calendar.a]\n[calendar.a]":                          {`:2: "a" is already set on line 1`},
		"[calendar.a]\n\ndates = ['02-30']":                   {`:3: dates: `},
		"[calendar.a]\nics = 'absent.ics'":                    {`:2: ics: …absent.ics`},
	} {
		t.Run(want[0], func(t *testing.T) { wantProblems(t, refusal(t, "jobs.toml", text, jobfile.Options{}), want...) })
	}
}

func TestJobFileListsAllErrorsInLineOrder(t *testing.T) {
	text := `colour = "red"
[[job]]
name = "a"
run = echo hello
timeout = 5

[[job]
name = "b"

[[job]]
name = "c"
run = "unclosed
every = [
  "1h",
]
calendar = "absent"
description = “curly”
`
	wantProblems(t, refusal(t, "jobs.toml", text, jobfile.Options{}),
		`:1: unknown key "colour"`, ":4: not valid TOML", ":5: timeout", ":7: not valid TOML", ":12: not valid TOML", ":13: every must be text",
		`:13: …calendar "absent"`, ":17: …curly quote")
}

func TestLargeTablesFindRepeatedKeys(t *testing.T) {
	var text strings.Builder
	text.WriteString(jobHead)
	for _, name := range "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + "AZ" {
		text.WriteString("env." + string(name) + " = 1\n")
	}
	wantProblems(t, refusal(t, "jobs.toml", text.String(), jobfile.Options{}), `:30: "A"…line 4`, `:31: "Z"…line 29`)
}
