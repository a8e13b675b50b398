package jobfile_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

func written(t *testing.T, defs core.Definitions, workers *int) string {
	t.Helper()
	var text strings.Builder
	if err := jobfile.Write(&text, defs, workers); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// wantRoundTrip also has another decoder confirm that the text is TOML.
func wantRoundTrip(t *testing.T, f *jobfile.File) {
	t.Helper()
	text := written(t, f.Definitions, f.Workers)
	if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	back := parse(t, "/elsewhere/jobs.toml", text, jobfile.Options{})
	wantSame(t, behaviour(back.Definitions), behaviour(f.Definitions))
	wantSame(t, back.Workers, f.Workers)
}

func TestEveryFormatRoundTrips(t *testing.T) {
	for _, name := range fixtures {
		t.Run(name, func(t *testing.T) { wantRoundTrip(t, parse(t, "testdata/"+name, fixture(t, name), mapped)) })
	}
}

// A field that is added to a definition needs a key, and a place in the fixture
// whose round trip is tested.
func TestFixtureUsesEveryField(t *testing.T) {
	used := map[string]bool{}
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch v = reflect.Indirect(v); {
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case v.Kind() == reflect.Struct && strings.Contains(v.Type().PkgPath(), "belfry"):
			for field, value := range v.Fields() {
				name := v.Type().Name() + "." + field.Name
				used[name] = used[name] || !value.IsZero()
				visit(value)
			}
		}
	}
	visit(reflect.ValueOf(parse(t, "testdata/everything.toml", fixture(t, "everything.toml"), jobfile.Options{}).Definitions))
	for name, isUsed := range used {
		if !isUsed {
			t.Errorf("nothing sets %s", name)
		}
	}
}

func TestAwkwardTextRoundTrips(t *testing.T) {
	for _, text := range []string{`'`, `"`, `a\b`, `'''"""\`, "a\r\nb\tc", "\x1b[2J\x7f\u202e", "é 时 🔔 \U000E0001", " padded ", strings.Repeat("long ", 40)} {
		defs := core.Definitions{Jobs: []job.Job{{
			Key: "a", Description: text, Durable: true, Data: job.Data{text: text, "": "empty"},
			Command: &job.Command{Args: []string{"echo", text, ""}, Stdin: text},
		}}}
		wantRoundTrip(t, &jobfile.File{Definitions: defs})
		if out := written(t, defs, nil); strings.ContainsAny(out, "\x1b\x7f\u202e\r") {
			t.Errorf("%q reaches the terminal", out)
		}
	}
}

func TestWriteNamesAJobsImplicitFunction(t *testing.T) {
	defs := core.Definitions{Jobs: []job.Job{{Key: "etl/compact"}}}
	wantSame(t, written(t, defs, nil), "[[job]]\nname = \"compact\"\ngroup = \"etl\"\nfunc = \"compact\"\n")
}

func TestWriteDropsNoTrigger(t *testing.T) {
	defs := core.Definitions{Triggers: []trigger.Trigger{{Key: "t", Job: "absent", Schedule: trigger.AtBoot()}}}
	if err := jobfile.Write(new(strings.Builder), defs, nil); err == nil {
		t.Error("a trigger without its job is written as nothing")
	}
}

// examples returns a page's code blocks in one language.
func examples(t *testing.T, page, language string) []string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	var blocks []string
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, m[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}

func TestDocsExamplesLoad(t *testing.T) {
	for _, page := range []string{"job-file.md", "migrating.md"} {
		for _, text := range examples(t, page, "toml") {
			f := parse(t, "jobs.toml", text, jobfile.Options{Now: now})
			if err := jobfile.Conflicts([]*jobfile.File{f}); err != nil || len(f.Jobs) == 0 {
				t.Errorf("%d jobs, %v in:\n%s", len(f.Jobs), err, text)
			}
			wantProblems(t, f.Warnings)
		}
	}
}

func TestDocsShowWhatImportPrints(t *testing.T) {
	opts := jobfile.Options{Map: map[string]string{"ReportJob": "./report"}}
	for i, f := range []*jobfile.File{
		parse(t, "jobs", examples(t, "migrating.md", "crontab")[0], opts),
		parse(t, "/srv/app/quartz_data.xml", examples(t, "migrating.md", "xml")[0], opts),
	} {
		wantSame(t, written(t, f.Definitions, f.Workers), examples(t, "migrating.md", "toml")[i])
	}
}
