package loop

import (
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A table is one kind of record in a [store.Image].
type table interface {
	encode(kind string, records []journal.Record) ([]journal.Record, error)
	decode(kind string, records []journal.Record) error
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

// decode is most of the time that a start takes, so the tables share the cores.
func decode(records []journal.Record) (*store.Image, error) {
	im := store.NewImage()
	byKind := tables(im)
	for _, record := range records {
		if byKind[record.Kind] == nil {
			return nil, fmt.Errorf("%s %q: unknown kind of record", record.Kind, record.Key)
		}
	}
	var decoders errgroup.Group
	for kind, t := range byKind {
		decoders.Go(func() error { return t.decode(kind, records) })
	}
	return im, decoders.Wait()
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

func (t mapTable[K, V]) decode(kind string, records []journal.Record) error {
	for _, record := range records {
		if record.Kind != kind {
			continue
		}
		value := new(V)
		if err := json.Unmarshal(record.Value, value); err != nil {
			return fmt.Errorf("%s %q: %w", kind, record.Key, err)
		}
		t[K(record.Key)] = value
	}
	return nil
}
