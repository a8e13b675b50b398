package tomlfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/jobfile/tomltree"
	"github.com/belfry-scheduler/belfry/internal/suggest"
)

// A section reads typed values from one table. A key that is absent or invalid
// gives the zero value. The keys that it is asked for are the table's known keys.
type section struct {
	*reader
	table *tomltree.Node
	name  string // of the table, for messages
	zone  zone   // where its times are, once readZone has been called
	first int    // where this section's keys start in reader.asked
}

// open starts on a table. Sections are closed in the reverse order.
func (r *reader) open(table *tomltree.Node, name string) section {
	return section{reader: r, table: table, name: name, first: len(r.asked)}
}

// close reports the keys that nobody asked for.
func (s section) close() {
	known := s.asked[s.first:]
	for _, n := range s.table.Children {
		if !slices.Contains(known, n.Key) && !s.TooManyErrors() {
			s.Errorf(n.Line, "unknown key %q in %s%s", n.Key, s.name, s.advice(n.Key, known))
		}
	}
	s.asked = s.asked[:s.first]
}

// advice helps with an unknown key. A key belongs to the nearest header above
// it, so one that an enclosing table knows has probably been put too low.
func (s section) advice(key string, known []string) string {
	if slices.Contains(s.asked[:s.first], key) {
		return "; it belongs to an enclosing table, so move it up"
	}
	usual, ok := usualNames[key]
	if ok && slices.Contains(known, usual) {
		key = usual
	}
	return suggest.DidYouMean(key, known)
}

// usualNames maps the keys of other schedulers to ours.
var usualNames = map[string]string{
	"command": "run", "cmd": "run", "script": "run", "exec": "run", "url": "http",
	"schedule": "cron", "interval": "every", "timezone": "tz", "time_zone": "tz", "zone": "tz",
	"cwd": "dir", "workdir": "dir", "environment": "env", "retry": "retries", "disabled": "paused",
	"depends_on": "after", "depends": "after", "needs": "after", "requires": "after", "upstream": "after",
	"trigger_rule": "when", "locks": "lock", "mutex": "lock", "pool": "lock", "dotenv": "env_file",
}

func (s section) get(key string) *tomltree.Node {
	s.asked = append(s.asked, key)
	return s.table.Child(key)
}

// lineOf returns the line of a key, or else of the table.
func (s section) lineOf(key string) int {
	if n := s.table.Child(key); n != nil {
		return n.Line
	}
	return s.table.Line
}

// reportMissing reports something missing, unless a syntax error may be why.
func (s section) reportMissing(what string) {
	if !s.table.Damaged {
		s.Errorf(s.table.Line, "%s needs %s", s.name, what)
	}
}

// readWholeSince reports whether there has been no error since the mark, and no
// syntax error has hidden one of the table's keys.
func (s section) readWholeSince(since model.Mark) bool {
	return s.NoErrorsSince(since) && !s.table.Damaged
}

// report records an error, if there is one, at the line of the key that it is about.
func (s section) report(err error) {
	invalid, isOfKey := errors.AsType[*trigger.FieldError](err)
	switch {
	case err == nil:
	case !isOfKey:
		s.Errorf(s.table.Line, "%v", err)
	case !s.dropIfDefault(invalid.Field):
		s.Errorf(s.lineOf(invalid.Field), "%v", invalid)
	}
}

// expect reports whether n is present and of the kind.
func (r *reader) expect(n *tomltree.Node, kind tomltree.Kind) bool {
	if n != nil && n.Kind != kind {
		r.Errorf(n.Line, "%s must be %s, not %s", n.Key, kind, n.Kind)
	}
	return n != nil && n.Kind == kind
}

// scalar returns any single value as text.
func (r *reader) scalar(n *tomltree.Node) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == tomltree.Table || n.Kind == tomltree.Array:
		r.expect(n, tomltree.String)
	case n.Kind == tomltree.Integer:
		if number, err := strconv.ParseInt(n.Text, 0, 64); err == nil {
			return strconv.FormatInt(number, 10)
		}
	}
	return n.Text
}

// parseValue hands the text of n, if it is present, to parse.
func parseValue[T any](r *reader, n *tomltree.Node, parse func(string) (T, error)) (value T, ok bool) {
	mark := r.Mark()
	text := r.scalar(n)
	if n == nil || !r.NoErrorsSince(mark) {
		return value, false
	}
	parsed, err := parse(strings.TrimSpace(text))
	if err != nil {
		r.Errorf(n.Line, "%s: %v", n.Key, err)
		return value, false
	}
	return parsed, true
}

func (s section) text(key string) string { return s.scalar(s.get(key)) }

// word reads text whose leading and trailing blanks mean nothing.
func (s section) word(key string) string { return strings.TrimSpace(s.text(key)) }

// list takes an array, or one value in place of an array of one.
func (s section) list(key string) []string {
	var texts []string
	for _, n := range s.get(key).Items() {
		texts = append(texts, s.scalar(n))
	}
	return texts
}

// pairs reads a table of names and values, which may be secrets.
func (s section) pairs(key string) (pairs map[string]string) {
	for _, pair := range s.entries(key) {
		pairs = with(pairs, pair.Key, s.pairText(key, pair))
	}
	return pairs
}

// entries returns what the table under a key holds.
func (s section) entries(key string) []*tomltree.Node {
	n := s.get(key)
	if !s.expect(n, tomltree.Table) {
		return nil
	}
	return n.Children
}

func (r *reader) pairText(key string, pair *tomltree.Node) string {
	switch {
	case isSecret(pair):
		r.Errorf(pair.Line, "%s: %q cannot be a secret, since %s is stored; put it in env", key, pair.Key, key)
	case pair.Kind == tomltree.Table && key == "data":
		r.Errorf(pair.Line, "%s: %q must be text, not a table; put a name with a dot in quotes", key, pair.Key)
	case pair.Kind == tomltree.Table:
		r.Errorf(pair.Line, `%s: %q must be text, { env = "NAME" } or { file = "PATH" }; put a name with a dot in quotes`, key, pair.Key)
	default:
		return r.scalar(pair)
	}
	return ""
}

func (s section) flag(key string, otherwise bool) bool {
	if value, ok := parseValue(s.reader, s.get(key), model.ParseFlag); ok {
		return value
	}
	return otherwise
}

func (s section) number(key string, least int) (int, bool) {
	return parseValue(s.reader, s.get(key), numberParser(least))
}

// A zone is a time zone with the name that it was given.
type zone struct {
	name string
	*time.Location
}

// readZone sets the section's zone from its tz, or else to that of the enclosing table.
func (s *section) readZone(outer zone) {
	own, ok := parseValue(s.reader, s.get("tz"), func(name string) (zone, error) {
		location, err := trigger.LoadZone(name)
		return zone{name, location}, err
	})
	s.zone = outer
	if ok {
		s.zone = own
	}
}
