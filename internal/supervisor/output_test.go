package supervisor

import (
	"bytes"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

func newTestSpools(t *testing.T, perRun, inAll int64) *spools {
	t.Helper()
	s := newSpools(folder(t.TempDir()))
	s.disk.perRun, s.disk.left = perRun, inAll
	return s
}

type follower struct {
	output          *output
	want            []byte
	offset, skipped int64
}

func (f *follower) catchUp(t *testing.T) {
	t.Helper()
	for f.offset < f.output.kept.Total {
		chunk := f.output.read(job.Unabridged(f.offset), time.Time{})
		if len(chunk.Data) > job.MaxChunk || !bytes.Equal(chunk.Data, f.want[f.offset+chunk.Skipped:chunk.Next]) {
			t.Fatalf("at %d: %d wrong bytes up to %d", f.offset, len(chunk.Data), chunk.Next)
		}
		f.offset, f.skipped = chunk.Next, f.skipped+chunk.Skipped
	}
}

func TestAFollowerGetsTheRightBytesAndIsToldOfEachGap(t *testing.T) {
	const size = 6 << 20
	for name, c := range map[string]struct {
		perRun, inAll int64
		readEvery     int // writes
		whole         bool
	}{
		"slow":                 {8 << 20, 8 << 20, 1000, true},
		"fast, round the ring": {1 << 20, 8 << 20, 5, true},
		"slower than the ring": {2 << 20, 8 << 20, 1000, false},
		"allowance runs out":   {8 << 20, 1 << 20, 1000, false},
		"no room at all":       {8 << 20, 0, 1000, false},
	} {
		t.Run(name, func(t *testing.T) {
			source := rand.NewChaCha8([32]byte{})
			written, random := make([]byte, size), rand.New(source)
			_, _ = source.Read(written)
			s := newTestSpools(t, c.perRun, c.inAll)
			o := s.newOutput(false)
			f := follower{output: o, want: written}
			for i, rest := 1, written; len(rest) > 0; i++ {
				n, _ := o.Write(rest[:min(len(rest), 1+random.IntN(150_000))])
				rest = rest[n:]
				if i%c.readEvery == 0 {
					f.catchUp(t)
				}
			}
			if files, _ := os.ReadDir(string(s.disk.dir)); len(files) > 0 && runtime.GOOS != "windows" {
				t.Errorf("a spool has a name: %v", files)
			}
			if abridged := o.read(job.OutputHead, time.Time{}); abridged.Next != size || len(abridged.Data) != job.OutputTail {
				t.Errorf("a plain read gives %d bytes up to %d, and not the tail", len(abridged.Data), abridged.Next)
			}
			o.finish()
			s.keep(1, o, time.Time{})
			f.catchUp(t)
			if (f.skipped == 0) != c.whole {
				t.Errorf("skipped %d bytes", f.skipped)
			}
			s.dropAll()
			if s.disk.left != c.inAll {
				t.Errorf("%d of %d bytes came back", s.disk.left, c.inAll)
			}
		})
	}
}

func TestASpoolIsKeptWhileSomeoneMayWantIt(t *testing.T) {
	const size = 1 << 20
	for name, c := range map[string]struct {
		expected, unattended bool
		followersAt          []int64
		kept                 time.Duration
	}{
		"nobody follows":          {kept: keepBriefly},
		"somebody may come":       {expected: true, kept: keepForFollower},
		"all have finished":       {expected: true, followersAt: []int64{size, size}, kept: keepBriefly},
		"one is behind":           {followersAt: []int64{size, 1}, kept: keepForFollower},
		"behind, and unattended":  {unattended: true, followersAt: []int64{1}, kept: keepUnattended},
		"nobody there or to come": {unattended: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, now := newTestSpools(t, maxSpool, maxSpooled), time.Now()
			o := s.newOutput(c.expected)
			_, _ = o.Write(make([]byte, size))
			o.finish()
			s.keep(1, o, now)
			for _, until := range c.followersAt {
				for offset := int64(0); offset < until; {
					offset = o.read(job.Unabridged(offset), now).Next
				}
			}
			s.expire(now.Add(c.kept-1), c.unattended)
			before := s.keeping()
			s.expire(now.Add(c.kept), c.unattended)
			if before != (c.kept > 0) || s.keeping() {
				t.Errorf("kept just before %v: %v; after: %v", c.kept, before, s.keeping())
			}
		})
	}
}

func TestAFollowerThatReadTheHeadFromHistoryIsNotWaitedFor(t *testing.T) {
	s, now := newTestSpools(t, maxSpool, maxSpooled), time.Time{}
	o, written := s.newOutput(false), make([]byte, 1<<20)
	o.read(job.Unabridged(0), now)
	_, _ = o.Write(written)
	o.finish()
	s.keep(1, o, now)
	f := follower{output: o, want: written, offset: job.OutputHead}
	f.catchUp(t)
	s.expire(now.Add(keepBriefly), false)
	if s.keeping() {
		t.Error("the spool is still kept")
	}
}
