package loop

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A table is one kind of record in a [store.State].
type table interface {
	encode(kind string, records []journal.Record) ([]journal.Record, error)
	decode(kind string, records []journal.Record) error
}

// tables names the kinds. Stored states depend on the names.
func tables(state *store.State) map[string]table {
	return map[string]table{
		"job":      tableOf(state.Jobs),
		"health":   tableOf(state.JobProgress),
		"trigger":  tableOf(state.Triggers),
		"progress": tableOf(state.Progress),
		"calendar": tableOf(state.Calendars),
		"audit":    tableOf(state.Audit),
		"lock":     tableOf(state.Locks),
		"flow":     tableOf(state.Flows),
		"turn":     tableOf(state.Turns),
		"backfill": tableOf(state.Backfills),
		"pause":    tableOf(state.Pauses),
		"message":  tableOf(state.Messages),
		"delivery": tableOf(state.Deliveries),
		"note":     tableOf(state.Notes),
		"counters": tableOf(state.Counters),
	}
}

func encode(state *store.State) (records []journal.Record, err error) {
	for kind, t := range tables(state) {
		first := len(records)
		records, err = t.encode(kind, records)
		if err != nil {
			return nil, err
		}
		// A database writes many rows faster in the order of its index.
		slices.SortFunc(records[first:], func(a, b journal.Record) int { return strings.Compare(a.Key, b.Key) })
	}
	return records, nil
}

// decode is most of the time that a start takes, so the tables share the cores.
func decode(records []journal.Record) (*store.State, error) {
	state := store.NewState()
	byKind := tables(state)
	for _, record := range records {
		if byKind[record.Kind] == nil {
			return nil, fmt.Errorf("%s %q: unknown kind of record", record.Kind, record.Key)
		}
	}
	var decoders errgroup.Group
	for kind, t := range byKind {
		decoders.Go(func() error { return t.decode(kind, records) })
	}
	return state, decoders.Wait()
}

type mapTable[K ~string, V any] map[K]*V

func tableOf[K ~string, V any](m map[K]*V) table { return mapTable[K, V](m) }

func (t mapTable[K, V]) encode(kind string, records []journal.Record) (_ []journal.Record, err error) {
	for key, value := range t {
		record := journal.Record{Kind: kind, Key: string(key)}
		if value != nil {
			record.Value, err = json.Marshal(value)
			if err != nil {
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
		if err := unmarshal(record.Value, value); err != nil {
			return fmt.Errorf("%s %q: %w", kind, record.Key, err)
		}
		t[K(record.Key)] = value
	}
	return nil
}

// unmarshal is [json.Unmarshal], without the two scans that this makes of data before
// it hands them to a type's own method. They are a third of reading a trigger.
func unmarshal(data []byte, value any) error {
	if own, ok := value.(json.Unmarshaler); ok {
		return own.UnmarshalJSON(data)
	}
	return json.Unmarshal(data, value)
}
