package supervisor

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestRunsEnterInOrderAsThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			room    atomic.Int64
			mu      sync.Mutex
			entered []int
		)
		room.Store(1)
		c := newCapacity(func(int) limit { return limit{int(room.Load()), "processes"} })
		want := func(runs ...int) {
			t.Helper()
			synctest.Wait()
			if !slices.Equal(entered, runs) {
				t.Fatalf("entered %v, want %v", entered, runs)
			}
		}
		impatient, giveUp := context.WithCancel(t.Context())
		for i, ctx := range []context.Context{t.Context(), impatient, t.Context(), t.Context()} {
			go func() {
				if err := c.enter(ctx, t.Context()); err == nil {
					mu.Lock()
					defer mu.Unlock()
					entered = append(entered, i)
				}
			}()
			want(0)
		}
		giveUp()
		want(0)
		c.exit()
		want(0, 2)
		room.Store(2)
		time.Sleep(measureInterval)
		c.current()
		time.Sleep(measureDelay)
		want(0, 2, 3)
	})
}
