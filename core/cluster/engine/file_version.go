package engine

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
)

// filesNote holds the [fileIndex]. Each version's definitions have a note of their own.
const filesNote = "cluster/files"

// A fileIndex is what the cluster stores of the nodes' files, besides their
// contents. Stored states depend on the names in its JSON.
type fileIndex struct {
	Versions  []*fileVersion `json:"Offers"`
	Conflicts []conflict     `json:"Rivals"`
}

func decodeFileIndex(note string) (index fileIndex, _ error) {
	if err := json.Unmarshal([]byte(cmp.Or(note, "{}")), &index); err != nil {
		return index, fmt.Errorf("the cluster's list of files is damaged: %w", err)
	}
	return index, nil
}

func (index fileIndex) encode() string {
	note, _ := json.Marshal(index) // plain data always marshals
	return string(note)
}

// A conflict is two versions, by their hashes, that define the same job.
type conflict struct{ Winner, Loser string }

// A fileVersion is a file as one owner last loaded it.
type fileVersion struct {
	Path, Note        string
	Local             bool
	Owner, Host, Boot string
	Zone              string // the owner's local zone

	Content string // the name of the note that holds its definitions
	Hash    string `json:"Version"` // the same for copies of the file, in whatever folder
	Rank    int    // higher for a hash that was first seen later
	// Replaced are the hashes of the earlier versions of the owner's file that other owners still have.
	Replaced []string `json:",omitempty"`
	Holders  []string // the addresses of the nodes that have loaded it
}

// contents are versions' definitions, by the names of their notes.
type contents map[string]json.RawMessage

// newFileVersion also returns the text of the version's note.
func newFileVersion(f File, owner, host, boot string) (*fileVersion, []byte, error) {
	content, err := json.Marshal(f.Definitions)
	if err != nil {
		return nil, nil, err
	}
	v := &fileVersion{Path: f.Path, Local: f.Local, Note: f.Note, Owner: owner, Host: host, Boot: boot, Zone: localZone()}
	v.Content = "cluster/file/" + digest(content)
	// A local file's keys name its host, so hashing one tells it from another host's copy.
	v.Hash = digest(fmt.Append(nil, digest(v.withoutFolder(content)), v.key("-"), v.Zone))
	return v, content, nil
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%x", sum[:16])
}

// withoutFolder returns JSON with the file's folder cut from the start of each path.
func (v *fileVersion) withoutFolder(content []byte) []byte {
	folder := filepath.Dir(v.Path)
	if len(folder) <= 1 {
		return content
	}
	quoted, _ := json.Marshal(folder) // a string always marshals
	return bytes.ReplaceAll(content, quoted[:len(quoted)-1], nil)
}

// source is the file's name in the schedule and, if it is local, its queue's.
func (v *fileVersion) source() string {
	if v.Local {
		return v.Host + ":" + v.Path
	}
	return v.Path
}

// key returns what a key in the file is called in the cluster.
func (v *fileVersion) key(key job.Key) job.Key {
	if v.Local {
		return job.NewKey(key.Group()+"@"+v.Host, key.Name())
	}
	return key.Canonical()
}

// A fileID is what the versions that one owner has had of a file share.
type fileID struct{ owner, path string }

func (v *fileVersion) file() fileID { return fileID{v.Owner, v.Path} }

// indexByFile returns where each file is among versions.
func indexByFile(versions []*fileVersion) map[fileID]int {
	index := make(map[fileID]int, len(versions))
	for i, v := range versions {
		index[v.file()] = i
	}
	return index
}

// distinct returns one version for each hash, the newest first. Of copies, which
// may differ in their folders, it always takes the one that is listed first.
func distinct(versions []*fileVersion) []*fileVersion {
	sorted := slices.SortedStableFunc(slices.Values(versions), func(a, b *fileVersion) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Hash, b.Hash))
	})
	return slices.CompactFunc(sorted, func(a, b *fileVersion) bool { return a.Hash == b.Hash })
}
