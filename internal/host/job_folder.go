package host

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/internal/jobfile"
	"github.com/belfry-scheduler/belfry/internal/printable"
)

// A jobFolder is a folder whose job files come and go. A state remembers it through
// the records of those files, so clusters and copies need know nothing of folders.
type jobFolder struct {
	path     string
	failure  string // why it cannot be listed, or that it is empty; its files then stay as they are
	reported string // the failure that has a notice
	// owners are the users whose files it had when it was first given, or that have loaded.
	owners map[int]bool
}

// placeholder is the record that stands for a folder with no file that has loaded.
func (d *jobFolder) placeholder() record {
	return record{FileSpec: FileSpec{Path: filepath.Join(d.path, jobfile.FolderPattern)}, Folder: d.path}
}

func (r record) isPlaceholder() bool {
	return r.Folder != "" && filepath.Base(r.Path) == jobfile.FolderPattern
}

// arrange makes up the set from the paths that were given, or else from those that
// are remembered. It returns the remembered files that are not in it.
func (s *fileSet) arrange(remembered []record) (dropped []string) {
	specs := s.given
	if specs == nil {
		specs = specsOf(remembered)
	}
	recordOf, wasFolder := map[string]record{}, map[string]bool{}
	for _, r := range remembered {
		recordOf[r.Path], wasFolder[r.Folder] = r, true
	}

	s.files, s.folders = nil, nil
	folders, files := map[string]*jobFolder{}, map[string]*file{}
	for _, spec := range specs {
		r, known := recordOf[spec.Path]
		if !known && s.isFolder(spec.Path, wasFolder[spec.Path]) {
			folders[spec.Path] = &jobFolder{path: spec.Path, owners: map[int]bool{}}
			s.folders = append(s.folders, folders[spec.Path])
			continue
		}
		r.FileSpec, r.Folder = spec, ""
		files[spec.Path] = &file{record: r, known: known}
		s.files = append(s.files, files[spec.Path])
	}
	for _, r := range remembered {
		d := folders[r.Folder]
		switch {
		case files[r.Path] != nil, d != nil && r.isPlaceholder():
		case d != nil:
			d.owners[r.Owner] = true
			s.files = append(s.files, &file{record: r, known: true, folder: d})
		default:
			dropped = append(dropped, r.Path)
		}
	}
	s.listFolders(time.Now())
	s.trustNewFolders(recordOf, wasFolder)
	return slices.DeleteFunc(dropped, s.has())
}

// trustNewFolders trusts the owners of the files in a folder that is new to the state, as it
// would those of named files. A file that was named before keeps its last good schedule.
func (s *fileSet) trustNewFolders(recordOf map[string]record, wasFolder map[string]bool) {
	for _, f := range s.files {
		if f.folder == nil || f.known {
			continue
		}
		if r, ok := recordOf[f.Path]; ok {
			f.record, f.known = r, true
			f.Folder = f.folder.path
		}
		if info := f.watched.seen[0]; info != nil && !wasFolder[f.folder.path] {
			f.folder.owners[ownerOf(info)] = true
		}
	}
}

// specsOf returns the files and folders that the records were made for.
func specsOf(records []record) (specs []FileSpec) {
	listed := map[string]bool{}
	for _, r := range records {
		switch {
		case r.Folder == "":
			specs = append(specs, r.FileSpec)
		case !listed[r.Folder]:
			listed[r.Folder] = true
			specs = append(specs, FileSpec{Path: r.Folder})
		}
	}
	return specs
}

// isFolder looks at a path that has been given and exists. Any other is what it was at the last start.
func (s *fileSet) isFolder(path string, was bool) bool {
	info, err := os.Stat(path)
	if err != nil || s.given == nil {
		return was
	}
	return info.IsDir()
}

// has returns a test for the paths of the set's present files.
func (s *fileSet) has() func(path string) bool {
	paths := make(map[string]bool, len(s.files))
	for _, f := range s.files {
		paths[f.Path] = true
	}
	return func(path string) bool { return paths[path] }
}

// listFolders adds the files that have come to the set's folders, and marks those
// that have gone. Either is a change, which is loaded once it has been still.
func (s *fileSet) listFolders(now time.Time) {
	if len(s.folders) == 0 {
		return
	}
	has, listed := s.has(), map[string]bool{}
	for _, d := range s.folders {
		paths, err := jobfile.List(d.path)
		d.failure = ""
		if err != nil {
			d.failure = err.Error()
		}
		for _, path := range paths {
			listed[path] = true
			if !has(path) {
				s.files = append(s.files, s.newMember(d, path, now))
			}
		}
	}
	for _, f := range s.files {
		f.gone = f.folder != nil && !listed[f.Path]
	}
	s.forgetGone()
}

func (s *fileSet) newMember(d *jobFolder, path string, now time.Time) *file {
	f := &file{record: record{FileSpec: FileSpec{Path: path}, Folder: d.path}, folder: d}
	f.watched.begin(f.record, now)
	f.watched.seenSince = now // a copy may keep an old modification time
	s.writes.add(f.paths())
	return f
}

// forgetGone takes out of the set, with their notices, the files that have gone and define nothing.
func (s *fileSet) forgetGone() {
	s.files = slices.DeleteFunc(s.files, func(f *file) bool {
		if !f.gone || f.known {
			return false
		}
		s.clearFailure(f)
		s.writes.remove(f.Path)
		return true
	})
}

// isFolderFailing reports whether f is to stay as it is, as its folder may be half saved.
func (f *file) isFolderFailing() bool { return f.folder != nil && f.folder.failure != "" }

// reportFolders says once that a folder is gone or empty, and keeps a notice up while it is.
func (s *fileSet) reportFolders() {
	for _, d := range s.folders {
		if d.failure == d.reported {
			continue
		}
		d.reported = d.failure
		notice := ""
		if d.failure != "" {
			s.logger.Error("folder not reloaded; its last good schedule goes on", FileKey, d.path, "error", d.failure)
			notice = printable.Line(d.failure) + ", so it may be half saved; its last good schedule goes on"
		}
		s.target.SetNotice(noticeID(d.path), notice)
	}
}
