package tomlfile

import (
	"time"

	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// A valueType reads and writes one type of value. A key that is absent reads as the
// zero value, and the zero value is not written.
type valueType[V any] struct {
	read  func(s section, key string) V
	write func(p *printer, key string, value V)
}

var (
	wordValue     = valueType[string]{section.word, (*printer).text}
	pairsValue    = valueType[map[string]string]{section.pairs, (*printer).pairs}
	durationValue = valueType[time.Duration]{readWith(timetext.ParseDuration), (*printer).duration}
	flagValue     = valueType[bool]{readWith(model.ParseFlag), (*printer).flag}
)

func readWith[V any](parse func(string) (V, error)) func(section, string) V {
	return func(s section, key string) V {
		value, _ := parseValue(s.reader, s.get(key), parse)
		return value
	}
}

func numberParser(least int) func(string) (int, error) {
	return func(text string) (int, error) { return model.ParseNumber(text, least) }
}

func numberFrom(least int) valueType[int] {
	return valueType[int]{readWith(numberParser(least)), (*printer).number}
}

// choice is one of the words that parse knows.
func choice[V ~string](parse func(string) (V, error)) valueType[V] {
	return valueType[V]{
		read:  readWith(parse),
		write: func(p *printer, key string, value V) { p.text(key, string(value)) },
	}
}

// timeValue is in the section's zone, unless it has an offset.
func timeValue(parse func(string, *time.Location) (time.Time, error)) valueType[time.Time] {
	return valueType[time.Time]{
		read: func(s section, key string) time.Time {
			t, _ := parseValue(s.reader, s.get(key), func(text string) (time.Time, error) { return parse(text, s.zone.Location) })
			return t
		},
		write: (*printer).instant,
	}
}

// optional is for a key whose zero differs from its absence.
func optional[V any](parse func(string) (V, error), format func(V) string) valueType[*V] {
	return valueType[*V]{
		read: func(s section, key string) *V {
			if value, ok := parseValue(s.reader, s.get(key), parse); ok {
				return new(value)
			}
			return nil
		},
		write: func(p *printer, key string, value *V) {
			if value != nil {
				p.raw(key, format(*value))
			}
		},
	}
}
