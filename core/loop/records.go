package loop

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A table is one kind of record in a [store.Image].
type table interface {
	encode(kind string, records []journal.Record) ([]journal.Record, error)
	decode(journal.Record) error
}

// tables names the kinds. Stored states depend on the names.
func tables(im *store.Image) map[string]table {
	return map[string]table{
		"job":      tableOf(im.Jobs),
		"health":   tableOf(im.Health),
		"trigger":  tableOf(im.Triggers),
		"progress": tableOf(im.Progress),
		"calendar": tableOf(im.Calendars),
		"pause":    tableOf(im.Pauses),
		"note":     tableOf(im.Notes),
		"counters": tableOf(im.Counters),
	}
}

func encode(im *store.Image) (records []journal.Record, err error) {
	for kind, t := range tables(im) {
		if records, err = t.encode(kind, records); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func decode(records []journal.Record) (*store.Image, error) {
	im := store.NewImage()
	byKind := tables(im)
	for _, record := range records {
		err := errors.New("unknown kind of record")
		if t := byKind[record.Kind]; t != nil {
			err = t.decode(record)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", record.Kind, record.Key, err)
		}
	}
	return im, nil
}

type mapTable[K ~string, V any] map[K]*V

func tableOf[K ~string, V any](m map[K]*V) table { return mapTable[K, V](m) }

func (t mapTable[K, V]) encode(kind string, records []journal.Record) (_ []journal.Record, err error) {
	for key, value := range t {
		record := journal.Record{Kind: kind, Key: string(key)}
		if value != nil {
			if record.Value, err = json.Marshal(value); err != nil {
				return nil, fmt.Errorf("%s %q: %w", kind, record.Key, err)
			}
		}
		records = append(records, record)
	}
	return records, nil
}

func (t mapTable[K, V]) decode(record journal.Record) error {
	value := new(V)
	t[K(record.Key)] = value
	return json.Unmarshal(record.Value, value)
}
