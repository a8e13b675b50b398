package host

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
)

// BenchmarkReload loads each new version of one large file, on SQLite.
func BenchmarkReload(b *testing.B) {
	edits := []struct {
		name string
		job  func(i, version int) string
	}{
		{"one job", func(i, version int) string { return cronJob(i, version*(1-min(i, 1))) }},
		{"line added", func(i, version int) string { return strings.Repeat("\n", version*(1-min(i, 1))) + cronJob(i, 0) }},
		{"every job", cronJob},
	}
	for _, size := range []int{10_000, 100_000} {
		for _, edit := range edits {
			b.Run(fmt.Sprint(size, "/", edit.name), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "jobs.toml")
				save := func(version int) {
					var text strings.Builder
					for i := range size {
						text.WriteString(edit.job(i, version))
					}
					saveOld(b, path, text.String())
				}
				save(0)
				h := openOn(b, b.TempDir(), path)
				defer h.Close(b.Context())
				timeReloads(b, h, h.files.files, save)
			})
		}
	}
}

func cronJob(i, hoursLater int) string {
	return fmt.Sprintf("[[job]]\nname = 'j%d'\nrun = 'sync %[1]d'\ncron = '%d %d * * *'\n", i, i%60, (i/60+hoursLater)%24)
}

// BenchmarkFolder times a folder with a file for each team, and one of calendars that all use.
func BenchmarkFolder(b *testing.B) {
	for _, size := range []int{200, 2000} {
		dir := b.TempDir()
		save := func(team, version int) {
			saveOld(b, filepath.Join(dir, fmt.Sprintf("team%d.toml", team)), teamFile(team, version))
		}
		saveOld(b, filepath.Join(dir, "calendars.toml"), "[calendar.weekends]\nweekdays = ['sat', 'sun']\n")
		for team := range size {
			save(team, 0)
		}
		b.Run(fmt.Sprint(size, "/first start"), func(b *testing.B) {
			for b.Loop() {
				openOn(b, b.TempDir(), dir).Close(b.Context())
			}
		})
		state := b.TempDir()
		openOn(b, state, dir).Close(b.Context())
		b.Run(fmt.Sprint(size, "/start"), func(b *testing.B) {
			for b.Loop() {
				openOn(b, state, dir).Close(b.Context())
			}
		})
		h := openOn(b, state, dir)
		b.Run(fmt.Sprint(size, "/look"), func(b *testing.B) {
			for b.Loop() {
				h.files.reload(b.Context(), false)
			}
		})
		b.Run(fmt.Sprint(size, "/one file"), func(b *testing.B) {
			timeReloads(b, h, h.files.files[1:2], func(version int) { save(0, version) })
		})
		b.Run(fmt.Sprint(size, "/all read again"), func(b *testing.B) { timeReloads(b, h, h.files.files, func(int) {}) })
		h.Close(b.Context())
	}
}

// BenchmarkFolderWithClashes starts on a folder in which one file in ten defines another's job again.
func BenchmarkFolderWithClashes(b *testing.B) {
	for _, files := range []int{100, 1000, 8000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			dir := b.TempDir()
			for i := range files {
				name := fmt.Sprint("j", i-i%10/9)
				text := strings.ReplaceAll("[calendar.@]\nweekdays = 'sun'\n"+jobs(name)+"calendar = '@'\n", "@", fmt.Sprint("c", i))
				if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".toml")), []byte(text), 0o600); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				h, err := Open(b.Context(), Config{State: Memory, Files: []FileSpec{{Path: dir}}, Logger: slog.New(slog.DiscardHandler)})
				if err != nil {
					b.Fatal(err)
				}
				_ = h.Close(b.Context())
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*files), "µs/file")
		})
	}
}

// teamFile has a flow of five jobs, and five jobs by themselves.
func teamFile(team, version int) string {
	text := fmt.Sprintf("tz = 'Europe/Berlin'\n[defaults]\ngroup = 'team%d'\ntimeout = '%dm'\nenv = { TEAM = '%[1]d' }\n", team, 10+version)
	text += fmt.Sprintf("[[job]]\nname = 'step0'\nrun = 'extract'\ncron = '%d 2 * * *'\ncalendar = 'weekends'\n", team%60)
	for i := 1; i < 5; i++ {
		text += fmt.Sprintf("[[job]]\nname = 'step%d'\nrun = 'load %[1]d'\nafter = 'step%d'\nlock = 'db%d'\n", i, i-1, team%7)
	}
	for i := range 5 {
		text += fmt.Sprintf("[[job]]\nname = 'poll%d'\nhttp = 'https://example.com/%d/%[1]d'\nevery = '%[3]dm'\n", i, team, 5+i)
	}
	return text
}

// saveOld writes a file that a start need not wait for.
func saveOld(b *testing.B, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		b.Fatal(err)
	}
}

func openOn(b *testing.B, state, jobs string) *Host {
	h, err := Open(b.Context(), Config{State: State(state), Files: []FileSpec{{Path: jobs}}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	if snapshot, _ := h.Snapshot(b.Context(), core.View{}); len(snapshot.Status.Notices) > 0 {
		b.Fatal(snapshot.Status.Notices)
	}
	return h
}

// timeReloads also reports the longest that a small change took meanwhile. Like a
// fire, that waits for the scheduler's lock and for a commit.
func timeReloads(b *testing.B, h *Host, files []*file, save func(version int)) {
	var held time.Duration
	for version := 1; b.Loop(); version++ {
		b.StopTimer()
		save(version)
		b.StartTimer()
		done := make(chan error, 1)
		go func() { done <- h.files.load(b.Context(), files, nil) }()
		for len(done) == 0 {
			began := time.Now()
			if err := h.Apply(b.Context(), core.Change{Notes: map[string]string{"probe": began.String()}}); err != nil {
				b.Fatal(err)
			}
			held = max(held, time.Since(began))
			time.Sleep(time.Millisecond)
		}
		if err := <-done; err != nil || files[0].failure != "" {
			b.Fatal(err, files[0].failure)
		}
	}
	b.ReportMetric(held.Seconds()*1000, "ms-held")
}
