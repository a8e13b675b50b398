package tomlfile

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/jobfile/tomltree"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A job is read from a copy of its table with the [defaults] filled in. If the
// reading then objects to one of them, it is taken out and the job is read again.
// So the rules of each key decide where it suits, and none is repeated here.

// neverDefault are the keys that make a job what it is: its name, action and schedule.
var neverDefault = []string{"name", "run", "http", "func", "cron", "every", "at", "between", "days", "trigger"}

// hiddenBy names, for a default, the key that excludes it if a job has that itself.
var hiddenBy = map[string]string{"start": "delay", "delay": "start", "roll": "workday", "workday": "roll", "from": "roll"}

// defaults are the valid keys of [defaults].
type defaults struct {
	ofJob, ofTrigger []*tomltree.Node
	// unsuited are those that the present reading of a job has objected to.
	unsuited []inherited
}

// An inherited key is a default within the table of one job or trigger.
type inherited struct {
	table *tomltree.Node
	key   string
}

// readDefaults reports each error in [defaults] once, however many jobs there are.
func (r *reader) readDefaults(table *tomltree.Node) {
	if !r.expect(table, tomltree.Table) {
		return
	}
	s := r.open(table, "[defaults]")
	defer s.close()

	ofJob, ofTrigger := knownKeys()
	r.asked = append(r.asked, ofJob...)
	for _, n := range table.Children {
		rival := hiddenBy[n.Key]
		switch {
		case slices.Contains(neverDefault, n.Key):
			r.Errorf(n.Line, "%s cannot be in [defaults]: each job has its own name, action and schedule", n.Key)
		case hiddenBy[rival] == n.Key && n.Key < rival && table.Child(rival) != nil: // once for the pair
			r.Errorf(n.Line, "%s cannot be combined with %s", n.Key, rival)
		case !slices.Contains(ofJob, n.Key) || !r.isValidDefault(n):
		case slices.Contains(ofTrigger, n.Key):
			r.defaults.ofTrigger = append(r.defaults.ofTrigger, n)
		default:
			r.defaults.ofJob = append(r.defaults.ofJob, n)
		}
	}
	if n := table.Child("calendar"); n != nil {
		r.DefaultCalendar = model.Mention{Name: strings.TrimSpace(n.Text), Line: n.Line}
	}
}

// knownKeys returns the keys that a job's table is asked for, and those of them that are its trigger's.
var knownKeys = sync.OnceValues(func() (ofJob, ofTrigger []string) {
	keysOf := func(read func(section)) []string {
		r := &reader{Draft: new(model.Draft)}
		read(r.open(new(tomltree.Node), ""))
		return r.asked
	}
	return keysOf(func(s section) { s.job(zone{}, nil) }), keysOf(func(s section) { s.addTrigger() })
})

// isValidDefault reads a default in a sample job, and reports its errors.
func (r *reader) isValidDefault(n *tomltree.Node) bool {
	text := func(key, value string) *tomltree.Node {
		return &tomltree.Node{Key: key, Text: value, Kind: tomltree.String, Line: n.Line}
	}
	sample := (&tomltree.Node{Line: n.Line}).WithChildren(text("name", "defaults"), text("run", "true"), text("every", "1h"), n)
	trial := &reader{Draft: &model.Draft{Folder: r.Folder}, defaults: defaults{ofJob: []*tomltree.Node{n}}}
	trial.job(sample, zone{Location: wall.Local()}, nil)
	r.Report(trial.Errors)
	return len(trial.Errors) == 0
}

// jobWithDefaults reads a job with every default that suits it.
func (r *reader) jobWithDefaults(table *tomltree.Node, fileZone zone, fileAlerts []job.Alert) {
	table = r.defaults.fillJob(table)
	before := *r.Draft
	for {
		r.job(table, fileZone, fileAlerts)
		if len(r.defaults.unsuited) == 0 {
			return
		}
		for _, d := range r.defaults.unsuited {
			d.table.Remove(d.key)
		}
		*r.Draft, r.defaults.unsuited = before, nil
	}
}

// dropIfDefault reports whether a key that does not suit its table is only a
// default. That is no error: the job is then read again without it.
func (s section) dropIfDefault(key string) bool {
	d, n := &s.defaults, s.table.Child(key)
	isDefault := slices.Contains(d.ofJob, n) || slices.Contains(d.ofTrigger, n)
	if isDefault {
		d.unsuited = append(d.unsuited, inherited{s.table, key})
	}
	return isDefault
}

// fillJob returns a job's table with the defaults in it, and in those of its triggers.
func (d *defaults) fillJob(table *tomltree.Node) *tomltree.Node {
	if len(d.ofJob)+len(d.ofTrigger) == 0 {
		return table
	}
	filled := table.WithChildren(table.Children...)
	for _, n := range d.ofJob {
		own := table.Child(n.Key)
		switch {
		case n.Key == "group" && strings.Contains(textOf(table, "name"), "/"): // the name includes its group
		case own == nil:
			filled.Set(n)
		case (n.Key == "env" || n.Key == "data") && own.Kind == tomltree.Table:
			filled.Set(merged(n, own))
		}
	}
	key := job.NewKey(textOf(filled, "group"), textOf(filled, "name")).Canonical()
	triggers := table.Child("trigger")
	if len(triggers.Items()) == 0 || (section{table: table}).hasSchedule() {
		d.fillTrigger(filled, key)
	}
	if triggers != nil {
		var tables []*tomltree.Node
		for _, n := range triggers.Items() {
			tables = append(tables, d.fillTrigger(n.WithChildren(n.Children...), key))
		}
		array := triggers.WithChildren(tables...)
		array.Kind = tomltree.Array
		filled.Set(array)
	}
	return filled
}

// fillTrigger adds the defaults to a table that holds a trigger of the given job.
func (d *defaults) fillTrigger(table *tomltree.Node, owner job.Key) *tomltree.Node {
	written := table.WithChildren(table.Children...)
	for _, n := range d.ofTrigger {
		own := written.Child(n.Key)
		rival, hasRival := hiddenBy[n.Key]
		switch {
		case own != nil && isEmpty(own): // it only turns the default off
			table.Remove(n.Key)
		case own != nil, hasRival && written.Child(rival) != nil:
		case n.Key == "after" && namesJob(n, owner): // no job follows itself
		default:
			table.Set(n)
		}
	}
	return table
}

func merged(under, over *tomltree.Node) *tomltree.Node {
	both := over.WithChildren(over.Children...)
	for _, n := range under.Children {
		if over.Child(n.Key) == nil {
			both.Set(n)
		}
	}
	return both
}

func textOf(table *tomltree.Node, key string) string {
	return strings.TrimSpace(cmp.Or(table.Child(key), new(tomltree.Node)).Text)
}

func isEmpty(n *tomltree.Node) bool {
	return n.Kind == tomltree.String && n.Text == "" || n.Kind == tomltree.Array && len(n.Children) == 0
}

func namesJob(after *tomltree.Node, key job.Key) bool {
	return slices.ContainsFunc(after.Items(), func(n *tomltree.Node) bool {
		name := strings.TrimSpace(n.Text)
		return name == key.Name() || name == key.String()
	})
}
