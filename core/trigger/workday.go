package trigger

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// A WorkdaySet picks some of the working days of each month. Make one with
// [Workdays]. The zero value sets no limit.
type WorkdaySet uint64

// notWorkday stands for any place that is out of range.
var notWorkday = WorkdaySet(series.Workday(0))

var errWorkday = fmt.Errorf("it must be from 1 to %[1]d or, to count from the end of the month, from -1 to -%[1]d", series.MaxWorkday)

// Workdays returns the set of the working days with these places in their month:
// 3 is the third, and -1 the last.
func Workdays(places ...int) (set WorkdaySet) {
	for _, place := range places {
		if place < -series.MaxWorkday || place > series.MaxWorkday {
			place = 0
		}
		set |= WorkdaySet(series.Workday(place))
	}
	return set
}

// ParseWorkdays reads places such as "3" or "1, -1", and the words "first" and "last".
func ParseWorkdays(text string) (set WorkdaySet, err error) {
	for item := range strings.SplitSeq(text, ",") {
		place, err := strconv.Atoi(placeWords.Replace(strings.ToLower(strings.TrimSpace(item))))
		if err != nil {
			return 0, fmt.Errorf("%.40q is not a number such as 3, or -1 for the last", item)
		}
		set |= Workdays(place)
	}
	if set&notWorkday != 0 {
		return 0, errWorkday
	}
	return set, nil
}

var placeWords = strings.NewReplacer("first", "+1", "last", "-1")

// Places returns the places: those from the start of the month, then those from its end.
func (w WorkdaySet) Places() (places []int) {
	for _, first := range [...]int{1, -series.MaxWorkday} {
		for place := first; place < first+series.MaxWorkday; place++ {
			if series.Workdays(w).Has(place) {
				places = append(places, place)
			}
		}
	}
	return places
}

// String returns the set in English, as "the 3rd and last working day".
func (w WorkdaySet) String() string {
	var words []string
	for _, place := range w.Places() {
		switch {
		case place == -1:
			words = append(words, "last")
		case place < 0:
			words = append(words, humanize.Ordinal(-place)+" last")
		default:
			words = append(words, humanize.Ordinal(place))
		}
	}
	list := strings.Join(words, ", ")
	last := len(words) - 1
	if last > 0 {
		list = strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return "the " + list + " working day"
}

// MarshalJSON writes the places.
func (w WorkdaySet) MarshalJSON() ([]byte, error) {
	places := w.Places()
	if w&notWorkday != 0 { // so that it is refused at the other end too
		places = append(places, 0)
	}
	return json.Marshal(places)
}

// UnmarshalJSON reads what [WorkdaySet.MarshalJSON] writes.
func (w *WorkdaySet) UnmarshalJSON(data []byte) error {
	var places []int
	err := json.Unmarshal(data, &places)
	*w = Workdays(places...)
	return err
}

func (t *Trigger) validateWorkday() error {
	switch {
	case t.Workday == 0:
		return nil
	case t.Workday&notWorkday != 0:
		return errWorkday
	case t.Calendar == "":
		return errNeedsCalendar
	case t.Schedule == AtBoot():
		return errAtBoot
	}
	return nil
}
