package host

import (
	"os"
	"slices"

	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// A readAhead has readings that were made before a host's first load, which uses
// them for the files that are still the same. Reading while the state is being loaded
// saves a quarter of a start with 100,000 jobs. A nil one has none.
type readAhead struct {
	done     chan struct{}
	readings []reading
}

// startReading reads the given job files, and those in the given folders, in the background.
func startReading(given []FileSpec, inCluster bool) *readAhead {
	a := &readAhead{done: make(chan struct{})}
	go func() {
		defer close(a.done)
		var specs []FileSpec
		for _, spec := range given {
			members, _ := jobfile.List(spec.Path) // it may be no folder
			for _, path := range append(members, spec.Path) {
				specs = append(specs, FileSpec{Path: path, Options: jobfile.Options{Cluster: inCluster}})
			}
		}
		specs = slices.DeleteFunc(specs, func(spec FileSpec) bool { return !isTOML(spec.Path) || !isRegular(spec.Path) })
		a.readings = withOutlines(new(fileReader).readAll(specs))
	}()
	return a
}

func keptReadings(readings []reading) *readAhead {
	a := &readAhead{done: make(chan struct{}), readings: readings}
	close(a.done)
	return a
}

// await returns the good readings, by path.
func (a *readAhead) await() map[string]reading {
	if a == nil {
		return nil
	}
	<-a.done
	byPath := make(map[string]reading, len(a.readings))
	for _, r := range a.readings {
		if r.err == nil {
			byPath[r.content.Path] = r
		}
	}
	return byPath
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
