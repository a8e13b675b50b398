package trigger

import (
	"errors"
	"fmt"
	"strings"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/internal/suggest"
)

// A Roll says what becomes of a slot on a day that the trigger's calendar excludes.
// A slot that moves keeps its time of day, and slots that land together fire once.
type Roll uint8

// The rolls. The zero Roll skips too, but a job file is warned if that drops a rare fire.
const (
	RollSkip        Roll = iota + 1 // it does not fire
	RollPrevious                    // it moves to the working day before
	RollNext                        // it moves to the working day after
	RollNextInMonth                 // as RollNext, or as RollPrevious if that would leave the month
)

var rolls = [...]struct {
	name, words string
	moves       series.Roll
}{
	RollSkip:        {name: "skip"},
	RollPrevious:    {"previous", "the working day before", series.RollPrevious},
	RollNext:        {"next", "the next working day", series.RollNext},
	RollNextInMonth: {"next-in-month", "the next working day within the month", series.RollNextInMonth},
}

// financialNames are what banks call the rolls.
var financialNames = map[string]Roll{"preceding": RollPrevious, "following": RollNext, "modifiedfollowing": RollNextInMonth}

// ParseRoll reads a roll's name in any letter case, with or without marks between
// its words. The empty text is the zero Roll.
func ParseRoll(text string) (Roll, error) {
	word := strings.ToLower(wordMarks.Replace(text))
	names := make([]string, len(rolls))
	for r := range Roll(len(rolls)) {
		names[r] = r.String()
		if word == wordMarks.Replace(names[r]) {
			return r, nil
		}
	}
	advice := suggest.DidYouMean(text, names[RollSkip:])
	if r, ok := financialNames[word]; ok {
		advice = fmt.Sprintf("; write %q", r)
	}
	return 0, fmt.Errorf("%.40q is none of previous, next, next-in-month and skip%s", text, advice)
}

// String returns the roll's name in a job file, which is empty for the zero Roll.
func (r Roll) String() string {
	if r > RollNextInMonth {
		return fmt.Sprintf("Roll(%d)", uint8(r))
	}
	return rolls[r].name
}

// MarshalText writes the roll's name.
func (r Roll) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText is [ParseRoll].
func (r *Roll) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRoll(string(text))
	return err
}

func (r Roll) moves() bool { return r > RollSkip }

var (
	errNeedsCalendar = errors.New("it needs a calendar, which says what the working days are")
	errAtBoot        = errors.New("it cannot be combined with @reboot")
)

func (t *Trigger) validateRoll() error {
	shot, _ := t.Schedule.(once)
	switch {
	case !t.Roll.moves():
		return nil
	case t.Roll > RollNextInMonth:
		return fmt.Errorf("%v is not a roll", t.Roll)
	case t.Calendar == "":
		return errNeedsCalendar
	case t.Workday != 0:
		return errors.New("it cannot be combined with workday, whose days are never excluded")
	case t.FromEnd:
		return errors.New(`it cannot be combined with from = "end", which waits out excluded time by itself`)
	case shot.boot:
		return errAtBoot
	case shot.at != 0 && !t.Start.IsZero():
		return errors.New("with at, it cannot be combined with start")
	}
	return nil
}
