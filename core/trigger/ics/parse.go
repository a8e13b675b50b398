package ics

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	ical "github.com/arran4/golang-ical"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// maxSize is the largest file, in bytes.
const maxSize = 16 << 20

var calendarEnd = lazy.Regexp(`(?im)^END:VCALENDAR`)

// parse returns the events of each of the file's calendars.
func parse(r io.Reader) (calendars [][]event, err error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, encoding.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return nil, err
	}
	text := string(data)
	if len(text) > maxSize {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxSize>>20)
	}
	if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		return nil, errors.New("its lines end in a carriage return alone; save the file with LF or CRLF line ends")
	}
	// The library reads one calendar, and takes one that was cut short between two events for whole.
	ends := calendarEnd().FindAllStringIndex(text, -1)
	if len(ends) == 0 || strings.TrimSpace(text[ends[len(ends)-1][1]:]) != "" {
		return nil, errors.New("not a whole iCalendar file: it does not end with END:VCALENDAR")
	}
	start := 0
	for _, end := range ends {
		part := strings.TrimLeftFunc(text[start:end[1]], func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		events, line, err := parseCalendar(part)
		if err != nil {
			line += strings.Count(text[:end[1]-len(part)], "\n")
			return nil, fmt.Errorf("not an iCalendar file: line %d: %w", line, err)
		}
		calendars = append(calendars, events)
		start = end[1]
	}
	return calendars, nil
}

// parseCalendar reads one calendar. With an error it returns the line, which the
// library miscounts after a line that is folded or blank.
func parseCalendar(text string) (events []event, line int, err error) {
	properties := 0
	count := func(content ical.ContentLine) (*ical.BaseProperty, error) {
		if strings.TrimSpace(string(content)) != "" {
			properties++
		}
		return parseProperty(content)
	}
	calendar, err := ical.ParseCalendarWithOptions(strings.NewReader(text),
		ical.WithPropertyParser(count), ical.WithUnknownPropertyHandler(ical.AcceptUnknownPropertyHandler))
	if err != nil {
		return nil, lineOfProperty(text, properties), withoutPosition(err)
	}
	for _, component := range calendar.Events() {
		events = append(events, event{component})
	}
	return events, 0, nil
}

// lineOfProperty returns the line on which the n-th property starts.
func lineOfProperty(text string, n int) (number int) {
	for line := range strings.Lines(text) {
		number++
		if !unicode.IsSpace(rune(line[0])) {
			n--
		}
		if n <= 0 {
			break
		}
	}
	return number
}

func withoutPosition(err error) error {
	if malformed, ok := errors.AsType[*ical.MalformedError](err); ok {
		return withoutPosition(cmp.Or(malformed.Err, errors.New("it is malformed")))
	}
	return err
}

// freeText lists the properties whose values keep their letter case.
var freeText = []string{"SUMMARY", "DESCRIPTION", "CATEGORIES", "UID"}

// parseProperty puts a line in upper case, as the format ignores letter case and the
// library does not. It leaves out a property that has no value.
func parseProperty(line ical.ContentLine) (*ical.BaseProperty, error) {
	text := strings.TrimSpace(string(line))
	if text == "" {
		return nil, ical.ErrPropertySkipped
	}
	kept := len(text)
	if end := strings.IndexAny(text, ":;"); end >= 0 && slices.Contains(freeText, strings.ToUpper(text[:end])) {
		kept = end
	}
	property, err := ical.ParseProperty(ical.ContentLine(strings.ToUpper(text[:kept]) + text[kept:]))
	if err == nil && property != nil && property.Value == "" {
		return nil, ical.ErrPropertySkipped
	}
	return property, err
}
