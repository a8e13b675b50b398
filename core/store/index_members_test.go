package store

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/job"
)

func TestAMemberTableIsAMapThoughHashesCollide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table memberTable
		model := map[job.Key]member{}
		keys := []hashedKey{{"a", 1}, {"b", 1}, {"c", 1}, {"d", 2}, {"e", 7}, {"f", 7}, {"g", 15}, {"h", 8}}
		for range 60 {
			key := pick(t, "key", keys...)
			m := pick(t, "member", member{}, member{job: &jobEntry{key: key.Key}}, member{trigger: &triggerEntry{key: key.Key}})
			table.put(key, m)
			model[key.Key] = m
			maps.DeleteFunc(model, func(_ job.Key, m member) bool { return m == member{} })
			for _, key := range keys {
				if table.get(key) != model[key.Key] {
					t.Fatalf("%s is %v, want %v", key.Key, table.get(key), model[key.Key])
				}
			}
			if got := slices.Collect(table.all); len(got) != len(model) || table.len() != len(model) {
				t.Fatalf("it has %v, want %v", got, model)
			}
		}
	})
}
