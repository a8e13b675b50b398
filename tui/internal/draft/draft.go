// Package draft turns what is typed in the console's form into a change to a
// scheduler.
//
// It is pure. An edit alters only what was retyped: the rest of the job and the
// trigger, shown in the form or not, stays exactly as it was.
package draft

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// A Field is one line of the form.
type Field int

// The fields, in the form's order.
const (
	Name Field = iota
	Group
	Schedule
	Command
	Priority
	Zone
	Calendar
	Misfire
	Timeout
	Retries
	After
	When
	Wait
	Lock

	Fields = iota
)

// String returns the field's label.
func (f Field) String() string { return labels[f] }

var labels = []string{
	"name", "group", "schedule", "command", "priority", "zone", "calendar", "misfire", "timeout", "retries", "after", "when", "wait", "lock",
}

// Text is what each field holds.
type Text [Fields]string

// Problems is what is wrong with each field, if anything.
type Problems [Fields]error

// First returns the first field that has a problem.
func (p *Problems) First() (Field, bool) {
	i := slices.IndexFunc(p[:], func(err error) bool { return err != nil })
	return Field(i), i >= 0
}

// ErrEmpty is the problem of a field that needs a value and has none.
var ErrEmpty = errors.New("cannot be empty")

// A Draft is a trigger and its job, being added or edited.
type Draft struct {
	// Start is what the form shows at first.
	Start Text
	// Locked says, for each field that cannot be changed, why.
	Locked [Fields]string
	// Funcs is set if the command is the name of a registered function: one of these.
	Funcs []string

	group     string // of a new trigger that names none
	calendars []string
	old       *core.Detail // nil for a new trigger
}

// New returns the draft of a new trigger, in a group unless it names another.
func New(status *core.Status, group string) *Draft {
	d := &Draft{group: group, calendars: status.Calendars}
	funcs := registered(status)
	if !slices.Contains(funcs, job.ShellFunc) {
		d.Funcs = funcs
	}
	return d
}

// Edit returns the draft of a change to a row.
func Edit(status *core.Status, old *core.Detail) *Draft {
	d := &Draft{calendars: status.Calendars, old: old}
	d.Start[Name], d.Start[Group] = old.Row.Trigger.Name(), old.Row.Trigger.Group()
	d.Locked[Name] = keyLock(old, status.Now)
	d.Locked[Group] = d.Locked[Name]
	if old.Trigger != nil {
		d.startTrigger(old.Trigger)
	}
	d.Start[Lock] = formatList(old.Job.Locks)
	d.startCommand(status, &old.Job)
	if old.Job.Timeout > 0 {
		d.Start[Timeout] = timetext.FormatDuration(old.Job.Timeout)
	}
	if old.Job.Retries > 0 {
		d.Start[Retries] = strconv.Itoa(old.Job.Retries)
	}
	source := old.Job.Source
	if source.File != "" {
		why := "the job is defined at " + source.String()
		d.Locked[Command], d.Locked[Timeout], d.Locked[Retries], d.Locked[Lock] = why, why, why, why
	}
	return d
}

func (d *Draft) startTrigger(t *trigger.Trigger) {
	d.Start[Schedule], d.Start[Zone] = trigger.FormatSchedule(t.Schedule), trigger.SpecOf(t.Schedule).TZ
	d.Start[Calendar], d.Start[Misfire] = t.Calendar, string(t.Misfire)
	if t.Priority != nil {
		d.Start[Priority] = strconv.Itoa(*t.Priority)
	}
	d.Start[After], d.Start[When] = formatList(spellAfter(t)), string(t.When)
	if t.Wait > 0 {
		d.Start[Wait] = timetext.FormatDuration(t.Wait)
	}
}

// registered returns the functions that some node has, and never nil.
func registered(status *core.Status) []string {
	funcs := []string{}
	for _, node := range status.Nodes {
		funcs = append(funcs, node.Funcs...)
	}
	slices.Sort(funcs)
	return slices.Compact(funcs)
}

// A Result is what a form amounts to. Trigger holds what could be read, also
// while there are Problems; Change is of use only if there are none.
type Result struct {
	Trigger  trigger.Trigger
	Zone     *time.Location // of the schedule; nil if the form names none
	New      bool           // it is added, or renamed, and so starts afresh
	Change   core.Change
	Problems Problems
}

// A reading is a form on its way to a result.
type reading struct {
	Result
	job     job.Job
	text    Text
	retyped [Fields]bool
}

// read parses a field if it was retyped.
func (r *reading) read(f Field, parse func(text string) error) {
	if r.retyped[f] {
		r.Problems[f] = parse(r.text[f])
	}
}

func (r *reading) anyRetyped(fields ...Field) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return r.retyped[f] })
}

// Read reads a form.
func (d *Draft) Read(text Text) Result {
	var r reading
	for f := range text {
		r.text[f] = strings.TrimSpace(text[f])
		r.retyped[f] = d.old == nil || d.Locked[f] == "" && r.text[f] != strings.TrimSpace(d.Start[f])
	}
	if d.old == nil {
		r.job.Key, r.New = d.readKey(r.text, &r.Problems), true
	} else {
		r.job, r.Change.Existing = d.old.Job, core.Update
	}
	r.Trigger.Key, r.Trigger.Job = r.job.Key, r.job.Key
	hasTrigger := d.old != nil && d.old.Trigger != nil
	if hasTrigger {
		r.Trigger = *d.old.Trigger
	}
	if !r.New && r.anyRetyped(Name, Group) {
		key := d.readKey(r.text, &r.Problems)
		if key != r.job.Key {
			d.rename(&r.Result, &r.job, key)
		}
	}

	if r.New || r.anyRetyped(Command, Timeout, Retries, Lock) {
		d.readJob(&r)
		r.Change.Jobs = []job.Job{r.job}
	}
	if r.text[Zone] != "" {
		r.Zone, r.Problems[Zone] = trigger.LoadZone(r.text[Zone])
	}
	// A job with no trigger gets one as soon as it is given any of a trigger's fields.
	if r.New && hasTrigger || r.anyRetyped(Schedule, Priority, Zone, Calendar, Misfire, After, When, Wait) {
		d.readTrigger(&r)
		r.Change.Triggers = []trigger.Trigger{r.Trigger}
	}
	return r.Result
}

func (d *Draft) readJob(r *reading) {
	j := &r.job
	r.read(Command, func(s string) error { return d.readCommand(j, s) })
	r.read(Timeout, func(s string) (err error) {
		j.Timeout, err = amount(s, timetext.ParseDuration)
		return err
	})
	r.read(Retries, func(s string) (err error) {
		j.Retries, err = amount(s, wholeNumber)
		return err
	})
	r.read(Lock, func(s string) (err error) {
		j.Locks, err = parseList(s)
		return err
	})
}

func (d *Draft) readTrigger(r *reading) {
	t := &r.Trigger
	r.read(After, func(s string) (err error) {
		t.After, err = parseList(s)
		return err
	})
	r.retyped[Schedule] = r.anyRetyped(Schedule, Zone) || t.Schedule == nil
	r.read(Schedule, func(s string) (err error) {
		t.Schedule, t.StartSkipped = nil, 0 // which holds for one schedule in one zone
		switch {
		case s != "":
			t.Schedule, err = trigger.ParseSchedule(s, r.Zone)
		case r.text[After] == "":
			err = ErrEmpty
		case r.Zone != nil:
			r.Problems[Zone] = errors.New("a step has no schedule for it to apply to")
		}
		return err
	})
	r.read(Priority, func(s string) (err error) {
		t.Priority, err = optional(s, wholeNumber)
		return err
	})
	r.read(Calendar, func(s string) error {
		t.Calendar = s
		return d.checkCalendar(s)
	})
	r.read(Misfire, func(s string) (err error) {
		t.Misfire, err = trigger.ParseMisfire(s)
		return err
	})
	r.read(When, func(s string) error {
		t.When = trigger.When(strings.ToLower(s))
		return nil
	})
	r.read(Wait, func(s string) (err error) {
		t.Wait, err = amount(s, timetext.ParseDuration)
		return err
	})

	// What is wrong only together with other fields.
	if invalid, ok := errors.AsType[*trigger.FieldError](t.Validate()); ok {
		f := slices.Index(labels, invalid.Field)
		if f >= 0 && r.Problems[f] == nil && r.Problems[Schedule] == nil {
			r.Problems[f] = invalid.Err
		}
	}
}

func (d *Draft) checkCalendar(name string) error {
	if name == "" {
		return nil
	}
	return oneOf("calendar", name, d.calendars)
}

func oneOf(noun, name string, known []string) error {
	switch {
	case slices.Contains(known, name):
		return nil
	case len(known) == 0:
		return fmt.Errorf("this scheduler has no %ss", noun)
	}
	return fmt.Errorf("no %s is named %q; there is %s", noun, name, strings.Join(known, ", "))
}

func wholeNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

// optional parses text, unless there is none.
func optional[T any](text string, parse func(string) (T, error)) (*T, error) {
	if text == "" {
		return nil, nil
	}
	value, err := parse(text)
	return &value, err
}

// amount parses what cannot be negative. No text is zero.
func amount[T int | time.Duration](text string, parse func(string) (T, error)) (T, error) {
	value, err := optional(text, parse)
	switch {
	case value == nil || err != nil:
		return 0, err
	case *value < 0:
		return 0, errors.New("cannot be negative")
	}
	return *value, nil
}
