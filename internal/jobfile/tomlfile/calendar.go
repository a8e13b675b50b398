package tomlfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/core/trigger/ics"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/jobfile/tomltree"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

func (r *reader) calendar(table *tomltree.Node, fileZone zone) {
	if table.Kind != tomltree.Table {
		r.Errorf(table.Line, "a calendar is a table with a name, such as [calendar.holidays]")
		return
	}
	mark := r.Mark()
	s := r.open(table, "a calendar")
	defer s.close()

	s.readZone(fileZone)
	spec := trigger.CalendarSpec{
		Dates:    s.list("dates"),
		Include:  s.list("include"),
		Makeup:   s.list("makeup"),
		Weekdays: s.list("weekdays"),
		Between:  s.word("between"),
		Outside:  s.word("outside"),
		Cron:     s.word("cron"),
		TZ:       s.zone.name,
	}
	for _, n := range s.get("monthdays").Items() {
		if day, ok := parseValue(r, n, numberParser(1)); ok {
			spec.Monthdays = append(spec.Monthdays, day)
		}
	}
	feeds := s.feeds()
	for _, f := range feeds {
		spec.Dates = append(spec.Dates, f.DaysOff...)
		spec.Makeup = append(spec.Makeup, f.Workdays...)
	}

	c, err := spec.Parse()
	s.report(err)
	c.Name, c.Base, c.Source = table.Key, s.word("base"), r.At(table.Line)
	c.Feeds = s.feedsToRenew(append(feeds, s.covers()...))
	if s.readWholeSince(mark) {
		s.report(c.Validate())
	}
	r.Calendars = append(r.Calendars, c)
}

// A feed is an iCalendar file that a calendar names.
type feed struct {
	ics.Feed
	name string
	line int
}

func (s section) feeds() (feeds []feed) {
	filter := ics.Filter{Only: s.filterTexts("ics_only"), Except: s.filterTexts("ics_except")}
	files := s.get("ics").Items()
	if len(files) == 0 {
		s.reportUnused([]string{"ics_only", "ics_except"}, "ics beside it")
	}
	for _, n := range files {
		read, ok := parseValue(s.reader, n, func(name string) (ics.Feed, error) { return s.readFeed(name, filter) })
		if ok {
			feeds = append(feeds, feed{read, n.Text, n.Line})
		}
	}
	return feeds
}

func (s section) filterTexts(key string) (texts []string) {
	for _, n := range s.get(key).Items() {
		text, _ := parseValue(s.reader, n, func(text string) (string, error) {
			if text == "" {
				return "", errors.New("an empty text is in every event")
			}
			return text, nil
		})
		texts = append(texts, text)
	}
	return texts
}

func (r *reader) readFeed(name string, filter ics.Filter) (ics.Feed, error) {
	path := r.Resolve(name)
	if !slices.Contains(r.Includes, path) {
		r.Includes = append(r.Includes, path)
	}
	data, err := model.ReadFile(path)
	if err != nil {
		return ics.Feed{}, err
	}
	return ics.Read(bytes.NewReader(data), filter)
}

// isContinuedBy reports whether another feed begins about where f ends, as next year's file does.
func (f feed) isContinuedBy(other feed) bool {
	const overlap = 31 * 24 * time.Hour
	return !f.Last.IsZero() && other.Last.After(f.Last) && f.Last.Sub(other.First) <= overlap
}

// covers reads the lists that were copied into dates, each with its last day.
func (s section) covers() (feeds []feed) {
	table := s.get("covers")
	if !s.expect(table, tomltree.Table) {
		return nil
	}
	for _, n := range table.Children {
		f := feed{name: n.Key, line: n.Line}
		if n.Kind != tomltree.String || n.Text != "" {
			f.Last, _ = parseValue(s.reader, n, timetext.ParseDate)
		}
		feeds = append(feeds, f)
	}
	return feeds
}

// feedsToRenew returns the feeds that no other continues, and warns of those that are running out.
func (s section) feedsToRenew(feeds []feed) (watched []trigger.Feed) {
	for _, f := range feeds {
		if slices.ContainsFunc(feeds, f.isContinuedBy) {
			continue
		}
		w := trigger.Feed{Name: f.name, Last: f.Last}
		if notice := w.Notice(s.table.Key, s.Options.Now); notice != "" && !s.Options.Now.IsZero() {
			s.Warnf(f.line, "%s", notice)
		}
		watched = append(watched, w)
	}
	slices.SortFunc(watched, func(a, b trigger.Feed) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(watched)
}

// workingDays writes the keys of a calendar that exclude nothing.
func (w writer) workingDays(spec *trigger.CalendarSpec, feeds []trigger.Feed) {
	list(w.printer, "include", spec.Include, quote)
	list(w.printer, "makeup", spec.Makeup, quote)
	covers := map[string]string{}
	for _, f := range feeds {
		covers[f.Name] = ""
		if !f.Last.IsZero() {
			covers[f.Name] = f.Last.Format(time.DateOnly)
		}
	}
	w.pairs("covers", covers)
}
