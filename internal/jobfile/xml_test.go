package jobfile_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

var mapped = jobfile.Options{Now: now, Map: map[string]string{"com.acme.ReportJob": "./report"}}

const reportJob = "<job><name>j</name><job-class>com.acme.ReportJob</job-class></job>"

// schedule puts each part on a line of its own, from line 2.
func schedule(parts ...string) string {
	return "<job-scheduling-data><schedule>\n" + strings.Join(parts, "\n") + "\n</schedule></job-scheduling-data>"
}

func triggerOf(kind, content string) string {
	return "<trigger><" + kind + "><name>t</name><job-name>j</job-name>" + content + "</" + kind + "></trigger>"
}

func TestQuartzFormat2(t *testing.T) {
	f := parse(t, "quartz.xml", fixture(t, "quartz.xml"), mapped)
	folder, _ := filepath.Abs(".")
	berlin, _ := trigger.LoadZone("Europe/Berlin")
	wantSame(t, f.Jobs, []job.Job{
		{
			Key: "billing/report", Description: "Monthly figures", Command: &job.Command{Line: "./report", Dir: folder},
			Data: job.Data{"region": "north"}, Concurrent: true, Durable: true, Recover: true,
			Source: job.Source{File: "quartz.xml", Line: 25},
		},
		{
			Key: "sweep", Command: &job.Command{Line: "find /var/spool/shop -mtime +7 -delete", Dir: folder}, Concurrent: true,
			Source: job.Source{File: "quartz.xml", Line: 34},
		},
	})
	wantSame(t, f.Triggers[0], trigger.Trigger{
		Key: "office/weekdays", Job: "billing/report", Description: "Before work", Data: job.Data{"format": "pdf"},
		Schedule: trigger.MustCron("0 30 6 ? * 2-6", berlin), Priority: new(7), Misfire: trigger.DoNothing,
		Start: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC), End: time.Date(2027, 12, 31, 0, 0, 0, 0, berlin),
		Source: job.Source{File: "quartz.xml", Line: 8},
	})
	wantFires(t, f.Triggers[0], "Feb 1 05:30:00")
	wantFires(t, f.Triggers[1], "Jan 4 00:00:00", "Jan 4 00:01:30", "Jan 4 00:03:00", "end")
	wantFires(t, f.Triggers[2], "Jan 31 12:00:00", "Feb 28 12:00:00")
	wantSame(t, f.Triggers[1].Misfire, trigger.Smart)
	wantProblems(t, f.Warnings)
	if !strings.Contains(f.Differences[0], "delete commands") {
		t.Errorf("the differences are %q", f.Differences)
	}
}

func TestQuartzTiming(t *testing.T) {
	const forever = "<repeat-count>-1</repeat-count><repeat-interval>60000</repeat-interval>"
	const noon = "<cron-expression>0 0 12 * * ?</cron-expression>"
	const later = "<start-time-seconds-in-future>90000</start-time-seconds-in-future>"
	for text, want := range map[string][]string{
		triggerOf("simple", ""):                                                       {"Jan 4 00:00:00", "end"},
		triggerOf("simple", later):                                                    {"Jan 5 01:00:00", "end"},
		triggerOf("simple", later+forever):                                            {"Jan 5 01:00:00", "Jan 5 01:01:00"},
		triggerOf("simple", "<start-time>2027-03-01T09:00:00</start-time>"):           {"Mar 1 09:00:00", "end"},
		triggerOf("simple", "<start-time>2010-02-09T12:26:30.0</start-time>"+forever): {"Jan 4 00:00:30"},
		triggerOf("cron", later+noon):                                                 {"Jan 5 12:00:00"},
		triggerOf("cron", noon+"<time-zone>GMT+8</time-zone>"):                        {"Jan 4 04:00:00"},
		triggerOf("cron", noon+"<time-zone>W. Europe Standard Time</time-zone>"):      {"Jan 4 11:00:00"},
		triggerOf("cron", noon+"<time-zone>India Standard Time</time-zone>"):          {"Jan 4 06:30:00"},
		triggerOf("cron", noon+"<time-zone>PST</time-zone>"):                          {"Jan 4 20:00:00"},
		triggerOf("date-interval", "<volatility>false</volatility><repeat-interval>2</repeat-interval><repeat-interval-unit>Week</repeat-interval-unit>"): {
			"Jan 4 00:00:00", "Jan 18 00:00:00",
		},
	} {
		t.Run(text, func(t *testing.T) {
			first := parse(t, "q.xml", schedule(reportJob, text), mapped).Triggers[0]
			wantFires(t, first, want...)
			reloaded := parse(t, "q.xml", schedule(reportJob, text), jobfile.Options{Now: now.Add(time.Hour)}).Triggers[0]
			if !reloaded.SameTiming(&first) {
				t.Error("a reload would start the trigger over")
			}
		})
	}
}

func TestQuartzMisfireNames(t *testing.T) {
	for name, want := range map[string]trigger.Misfire{
		"MISFIRE_INSTRUCTION_SMART_POLICY":                              trigger.Smart,
		"MISFIRE_INSTRUCTION_IGNORE_MISFIRE_POLICY":                     trigger.Ignore,
		"MISFIRE_INSTRUCTION_RESCHEDULE_NOW_WITH_EXISTING_REPEAT_COUNT": trigger.NowWithExistingCount,
		"MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_EXISTING_COUNT":       trigger.NextWithExistingCount,
		"RescheduleNowWithRemainingRepeatCount":                         trigger.NowWithRemainingCount,
		"RescheduleNextWithRemainingCount":                              trigger.NextWithRemainingCount,
		"FireNow":                                                       trigger.FireNow,
	} {
		text := schedule(reportJob, triggerOf("simple", "<misfire-instruction>"+name+"</misfire-instruction>"))
		wantSame(t, parse(t, "q.xml", text, mapped).Triggers[0].Misfire, want)
	}
}

func TestTriggerBeforeItsJobInLatin1(t *testing.T) {
	text := `<?xml version="1.0" encoding="ISO-8859-1"?>` + schedule(
		"<trigger><cron><name>t\xe4glich</name><job-name>caf\xe9</job-name><cron-expression>0 0 7 * * ?</cron-expression></cron></trigger>",
		"<job><name>caf\xe9</name><job-class>com.acme.ReportJob</job-class></job>")
	for _, blankLine := range []string{"", "\r\n"} {
		f := parse(t, "q.xml", blankLine+text, mapped)
		wantSame(t, []job.Key{f.Jobs[0].Key, f.Triggers[0].Job, f.Triggers[0].Key}, []job.Key{"café", "café", "täglich"})
		wantFires(t, f.Triggers[0], "Jan 4 07:00:00")
	}
}

func TestQuartzFormat1(t *testing.T) {
	f := parse(t, "q.xml", `<!DOCTYPE quartz PUBLIC "-//Quartz//DTD 1.5//EN" "job_scheduling_data_1_5.dtd">
<quartz overwrite-existing-jobs="true">
  <job>
    <job-detail>
      <name>in/out</name><group>a/b</group><job-class>com.acme.ReportJob</job-class>
      <job-listener-ref>audit</job-listener-ref><volatility>false</volatility>
      <job-data-map allows-transient-data="true"><entry><key>k</key><value><![CDATA[a<b]]> &amp; c</value></entry></job-data-map>
    </job-detail>
    <trigger><cron><name>t</name><cron-expression>0 0 7 * * ?</cron-expression></cron></trigger>
    <trigger><simple><name>u</name><start-time>2027-03-01 6:10:00 PM</start-time></simple></trigger>
  </job>
</quartz>`, mapped)
	wantSame(t, []job.Key{f.Jobs[0].Key, f.Triggers[0].Job, f.Triggers[1].Job}, []job.Key{"a-b/in-out", "a-b/in-out", "a-b/in-out"})
	wantSame(t, f.Jobs[0].Data, job.Data{"k": "a<b & c"})
	wantFires(t, f.Triggers[1], "Mar 1 18:10:00")
}

func TestQuartzNET(t *testing.T) {
	text := schedule("<job><name>j</name><job-type>Acme.Jobs.Mailer, Acme</job-type><durable>true</durable></job>",
		triggerOf("cron", "<misfire-instruction>FireOnceNow</misfire-instruction><cron-expression>0 0 7 * * ?</cron-expression>"))
	for _, class := range []string{"Acme.Jobs.Mailer, Acme", "Acme.Jobs.Mailer", "Mailer"} {
		f := parse(t, "q.xml", text, jobfile.Options{Map: map[string]string{class: "./mail"}})
		if j, tr := f.Jobs[0], f.Triggers[0]; j.Command.Line != "./mail" || !j.Durable || tr.Paused || tr.Misfire != trigger.FireOnceNow {
			t.Errorf("with %q mapped: %+v, %+v", class, j, tr)
		}
	}
}

func TestUnmappedJobComesInPaused(t *testing.T) {
	f := parse(t, "q.xml", schedule("<job><name>j</name><job-class>a.B'; rm x</job-class></job>", triggerOf("simple", "")), mapped)
	wantProblems(t, f.Warnings, ":2: job DEFAULT/j comes in paused…--map")
	wantSame(t, f.Jobs[0].Command.Line, "echo 'no command stands in for a.Brmx' >&2; exit 1")
	wantSame(t, f.Triggers[0].Paused, true)
}

func TestTriggerWaitsForItsCalendar(t *testing.T) {
	text := schedule(reportJob, triggerOf("simple", "<calendar-name>closed</calendar-name>"))
	alone := parse(t, "q.xml", text, mapped)
	wantProblems(t, alone.Warnings, `:3: trigger DEFAULT/t comes in paused…"closed"`)
	if err := jobfile.Conflicts([]*jobfile.File{alone}); err != nil || !alone.Triggers[0].Paused {
		t.Errorf("alone: %+v, %v", alone.Triggers[0], err)
	}

	opts := mapped
	opts.Others = []core.Definitions{parse(t, "c.toml", "[calendar.closed]\nweekdays = 'sun'", jobfile.Options{}).Definitions}
	if got := parse(t, "q.xml", text, opts).Triggers[0]; got.Paused || got.Calendar != "closed" {
		t.Errorf("beside the calendar: %+v", got)
	}
}

func TestTriggerThatChangesANativeCommand(t *testing.T) {
	data := func(key, value string) string {
		return "<job-data-map><entry><key>" + key + "</key><value>" + value + "</value></entry></job-data-map>"
	}
	f := parse(t, "q.xml", schedule(
		"<job><name>j</name><job-class>org.quartz.jobs.NativeJob</job-class>"+data("command", "sync")+"</job>",
		triggerOf("simple", data("parameters", "--full"))), mapped)
	wantSame(t, []string{f.Jobs[0].Command.Line, f.Jobs[1].Command.Line, string(f.Triggers[0].Job)}, []string{"sync", "sync --full", "j-t"})
	wantSame(t, []bool{f.Jobs[0].Durable, f.Jobs[1].Durable}, []bool{true, false})
}

func TestQuartzErrors(t *testing.T) {
	const daily = "<cron-expression>0 0 7 * * ?</cron-expression>"
	for text, want := range map[string][]string{
		schedule(reportJob, triggerOf("cron", daily+"<time-zone>Mars/Base</time-zone>")):            {":3: <time-zone>: …Mars/Base"},
		schedule(reportJob, triggerOf("cron", "<cron-expression>0 7 * * 1</cron-expression>")):      {":3: …six or seven"},
		schedule(reportJob, triggerOf("cron", "<cron-expresion/>")):                                 {`:3: unknown element…"cron-expression"?`, ":3: <cron> needs"},
		schedule(reportJob, triggerOf("cron", daily+"\n"+daily)):                                    {":4: …already set on line 3"},
		schedule(reportJob, triggerOf("simple", "<repeat-count>3</repeat-count>")):                  {":3: …<repeat-interval> above 0"},
		schedule(reportJob, triggerOf("simple", "<misfire-instruction>X</misfire-instruction>")):    {":3: <misfire-instruction>"},
		schedule(reportJob, triggerOf("calendar-interval", "<repeat-interval>0</repeat-interval>")): {":3: …needs a <repeat-interval-unit>", ":3: <repeat-interval>: "},
		schedule(reportJob, triggerOf("daily", ""), "<trigger/>"):                                   {":3: unknown element <daily>", ":4: <trigger> needs"},
		schedule(reportJob, reportJob):                                                              {`:3: job "DEFAULT/j" is already defined at q.xml:2`},
		schedule("<job><name>j</name><group>g</group><job-class>C</job-class></job>", triggerOf("simple", "<group>g</group>")): {
			":3: the job of trigger g/t, DEFAULT/j,…<job-group>g</job-group>",
		},
		schedule("<job/>"):             {":2: <job> needs a <name>", ":2: <job> needs a <job-class>"},
		schedule("<job><name>j</job>"): {":2: not valid XML: <name> is closed by </job>"},
		"<quartz>\n" + reportJob:       {":2: not valid XML: the file ends inside <quartz>"},
		"<beans/>":                     {":1: not Quartz XML"},
		"0 1 * * * backup":             {"not Quartz XML"},
		`<?xml version="1.0" encoding="martian"?><quartz/>`:                               {":1: …martian"},
		`<!DOCTYPE quartz [<!ENTITY e SYSTEM "testdata/user.cron">]><quartz>&e;</quartz>`: {":1: not valid XML: & starts an unknown entity"},
	} {
		t.Run(want[0], func(t *testing.T) { wantProblems(t, refusal(t, "q.xml", text, mapped), want...) })
	}
}
