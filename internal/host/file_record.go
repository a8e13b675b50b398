package host

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// filesNote names the note in which a state keeps the records of its files.
const filesNote = "files"

// A record is what a state remembers of a file's last good load. What the file
// defined is in the schedule itself.
type record struct {
	FileSpec
	Folder         string   `json:"folder,omitzero"` // the [jobFolder] that it is in, if any
	Workers        *int     `json:"workers,omitzero"`
	WorkersImplied bool     `json:"workers_implied,omitzero"`
	Includes       []string `json:"includes,omitempty"`
	Owner          int      `json:"owner,omitzero"` // a user ID
	Run            bool     `json:"run,omitzero"`   // a scheduler has been started with it

	Outline jobfile.Outline       `json:"outline,omitempty"`
	Former  []jobfile.FormerEntry `json:"former,omitempty"`
}

func (r record) paths() []string { return append([]string{r.Path}, r.Includes...) }

// inCluster returns the file as a cluster holds it, with the record as its note.
func (r record) inCluster(content *core.Definitions) engine.File {
	note, _ := json.Marshal(r) // plain data always marshals
	return engine.File{Path: r.Path, Local: jobfile.FormatOf(r.Path) == jobfile.Crontab, Note: string(note), Definitions: *content}
}

func parseRecords(note string) (records []record, _ error) {
	if err := json.Unmarshal([]byte(cmp.Or(note, "[]")), &records); err != nil {
		return nil, fmt.Errorf("read the state's list of files: %w", err)
	}
	return records, nil
}

func formatRecords(records []record) string {
	note, _ := json.Marshal(records) // plain data always marshals
	return string(note)
}

// workersOf returns the number of workers that the files ask for, or nil.
func workersOf(records []record) *int {
	files := make([]*jobfile.File, len(records))
	for i, r := range records {
		files[i] = &jobfile.File{Workers: r.Workers, WorkersImplied: r.WorkersImplied}
	}
	if n, set := jobfile.Workers(files); set {
		return &n
	}
	return nil
}

// infoOf returns what the records tell a command of a state.
func infoOf(records []record) Info {
	info := Info{Workers: workersOf(records)}
	listed := map[string]bool{"": true}
	for _, r := range records {
		if !listed[r.Folder] {
			listed[r.Folder] = true
			info.Files = append(info.Files, r.Folder)
		}
		if !r.isPlaceholder() {
			info.Files = append(info.Files, r.Path)
		}
	}
	return info
}
