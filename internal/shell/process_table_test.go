package shell

import (
	"slices"
	"testing"
	"testing/synctest"
)

func TestCallersThatWaitTogetherShareAPassThatBeganAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const session, waiters = 7, 50
		passes, proceed := 0, make(chan struct{})
		table := newProcessTable(func(yield func(processInfo) bool) {
			passes++
			rows := []processInfo{{pid: passes, session: session}, {pid: 99, session: session, dead: true}, {pid: 98, session: 8}}
			<-proceed
			slices.Values(rows)(yield)
		})
		wantPass := func(pass int) {
			got := table.bySession()[session]
			if want := []processInfo{{pid: pass, session: session}}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		go wantPass(1)
		synctest.Wait()
		for range waiters {
			go wantPass(2)
		}
		synctest.Wait()
		close(proceed)
		synctest.Wait()
		wantPass(3)
	})
}
