package tomlfile

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/jobfile/tomltree"
)

// triggers reads the trigger that is inline in a job's table, and those beneath it.
func (s section) triggers(owner job.Key, zone zone) {
	count := 0
	mark, first := s.Mark(), len(s.asked)
	if inline := s.timing(zone); s.hasSchedule() {
		inline.Key, inline.Job = owner, owner
		s.addTrigger(inline, mark)
		count++
	} else {
		s.needless(s.asked[first:], "cron, every or at beside it")
	}
	for _, n := range s.get("trigger").Items() {
		if count++; s.expect(n, tomltree.Table) {
			s.trigger(n, owner, count, zone)
		}
	}
}

// trigger reads a job's nth trigger from a table of its own.
func (r *reader) trigger(table *tomltree.Node, owner job.Key, nth int, jobZone zone) {
	mark := r.Mark()
	s := r.open(table, "a trigger")
	defer s.close()

	t := s.timing(s.zone(jobZone))
	t.Job, t.Description, t.Data = owner, s.text("description"), s.pairs("data")
	name := cmp.Or(owner.Name(), "unnamed")
	if nth > 1 {
		name += "-" + strconv.Itoa(nth)
	}
	t.Key = s.key(owner.Group(), name)
	if !s.hasSchedule() {
		s.lacks("one of cron, every and at")
	}
	s.addTrigger(t, mark)
}

func (s section) addTrigger(t trigger.Trigger, since model.Mark) {
	if t.Job == "" {
		t.Key = "" // the job's fault is reported, and this key may be a stand-in
	}
	s.Triggers = append(s.Triggers, t)
	if t.Key != "" && s.intact(since) {
		s.blame(s.Triggers[len(s.Triggers)-1].Validate())
	}
}

func (s section) hasSchedule() bool { return s.scheduleKey() != nil }

func (s section) scheduleKey() *tomltree.Node {
	return cmp.Or(s.table.Child("cron"), s.table.Child("every"), s.table.Child("at"))
}

// timing reads the keys that a trigger has in both places.
func (s section) timing(zone zone) trigger.Trigger {
	t := trigger.Trigger{
		Schedule:         s.schedule(zone),
		Calendar:         s.word("calendar"),
		Jitter:           s.duration("jitter"),
		MisfireThreshold: s.duration("misfire_threshold"),
		Paused:           s.flag("paused", false),
		Source:           s.At(s.table.Line),
	}
	if n := s.scheduleKey(); n != nil {
		t.Source.Line = n.Line
	}
	t.Start, _ = parsed(s.reader, s.get("start"), zone.parseTime)
	t.End, _ = parsed(s.reader, s.get("end"), zone.parseEnd)
	t.Misfire, _ = parsed(s.reader, s.get("misfire"), trigger.ParseMisfire)
	t.Times, _ = s.number("times", 1)
	if priority, ok := s.number("priority", math.MinInt32); ok {
		t.Priority = new(priority)
	}
	if delay, ok := parsed(s.reader, s.get("delay"), human.ParseDuration); ok {
		t.Delay = new(delay)
	}
	return t
}

func (s section) schedule(zone zone) trigger.Schedule {
	mark := s.Mark()
	spec := trigger.Spec{
		Cron:    s.word("cron"),
		Every:   s.word("every"),
		At:      s.word("at"),
		Between: s.word("between"),
		Days:    s.list("days"),
		TZ:      zone.name,
	}
	if !s.hasSchedule() || !s.Sound(mark) {
		return nil
	}
	if spec.Cron+spec.Every+spec.At == "" {
		s.Errorf(s.scheduleKey().Line, "%s is empty", s.scheduleKey().Key)
		return nil
	}
	schedule, err := spec.Parse()
	s.blame(err)
	return schedule
}

func (z zone) parseTime(text string) (time.Time, error) { return human.ParseTime(text, z.Location) }

func (z zone) parseEnd(text string) (time.Time, error) { return human.ParseEnd(text, z.Location) }
