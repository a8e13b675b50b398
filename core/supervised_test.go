package core_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A fakeSupervisor is a supervisor that has the endings that it is given, and knows that no other run started.
type fakeSupervisor struct {
	room    int
	endings sync.Map // until they are committed
}

func (*fakeSupervisor) Recover([]job.Run) {}

func (s *fakeSupervisor) Adopt(_ context.Context, x job.Execution) error {
	if s.Ending(x.ID) == nil {
		return pool.ErrNeverStarted
	}
	return nil
}

func (s *fakeSupervisor) Ending(id job.RunID) *pool.Ending {
	value, _ := s.endings.Load(id)
	ending, _ := value.(*pool.Ending)
	return ending
}

func (s *fakeSupervisor) Committed(id job.RunID)  { s.endings.Delete(id) }
func (s *fakeSupervisor) Capacity() (int, string) { return s.room, "processes" }

func (*fakeSupervisor) Output(context.Context, job.RunID, int64) (job.Chunk, bool) {
	return job.Chunk{}, false
}

// crashUnder is [story.crash] for a scheduler that has a supervisor, and runs commands as "work".
func (s *story) crashUnder(supervisor *fakeSupervisor, downtime time.Duration) {
	s.disk.mounts.Add(1)
	_ = s.Shutdown(done()) // it fails, as its journal is gone
	time.Sleep(downtime)
	s.opts.Supervisor = supervisor
	s.open()
	s.Register(job.ShellFunc, work)
	s.must(s.Start(s.ctx))
}

func commandThatTakes(key job.Key, takes string) job.Job {
	return job.Job{Key: key, Command: &job.Command{Line: "work"}, Data: job.Data{"takes": takes}}
}

func TestAfterACrashARunHasItsTrueEndingOrStartsOrMisfires(t *testing.T) {
	tell(t, 4, func(s *story) {
		supervisor := new(fakeSupervisor)
		s.crashUnder(supervisor, 0)
		skip := s.at(1)
		skip.Misfire, skip.MisfireThreshold = trigger.Skip, time.Second
		s.add(commandThatTakes("ended", "5s"), s.at(1))
		s.add(commandThatTakes("late", "5s"), s.at(1))
		s.add(commandThatTakes("stale", "5s"), skip)
		s.add(worker("tied", "5s"), s.at(1))
		s.until(2)
		supervisor.endings.Store(job.RunID(1), &pool.Ending{
			Outcome: job.Failed, Reason: "exit 3", Started: s.begin.Add(time.Second), Finished: s.begin.Add(4 * time.Second),
		})
		s.crashUnder(supervisor, 8*time.Second)
		s.until(20)
		s.wantHistory(
			"ended@1 1-4 failed exit 3",
			"late@1 10-15 ok",
			"stale@1 ×1 missed the scheduler ended before the run could start",
			"tied@1 1-10 interrupted the scheduler ended during the run",
		)
		if supervisor.Ending(1) != nil {
			t.Error("the supervisor was not told of the commit")
		}
	})
}

func TestCommandsWaitForCapacityAndFunctionsDoNot(t *testing.T) {
	tell(t, 4, func(s *story) {
		s.crashUnder(&fakeSupervisor{room: 1}, 0)
		s.add(commandThatTakes("a", "3s"), s.at(1))
		s.add(commandThatTakes("b", "3s"), s.at(1))
		s.add(worker("c", "1s"), s.at(1))
		s.until(3)
		detail, err := s.Detail(s.ctx, "b")
		s.must(err)
		if wait := detail.Row.Wait; wait == nil || wait.String() != "room under the limit on processes, held by DEFAULT/a (run 1)" {
			t.Errorf("it waits for %v", wait)
		}
		snapshot, err := s.Snapshot(s.ctx, core.View{})
		s.must(err)
		if got := snapshot.Status; got.Backlog != 1 || got.Limited != 1 {
			t.Errorf("%d wait, and %d of them for room", got.Backlog, got.Limited)
		}
		s.until(10)
		s.wantHistory("a@1 1-4 ok", "c@1 1-2 ok", "b@1 4-7 ok")
	})
}

func TestResultsOfCommandsShareACommit(t *testing.T) {
	tell(t, 4, func(s *story) {
		supervisor := new(fakeSupervisor)
		s.crashUnder(supervisor, 0)
		for i, takes := range []string{"1000ms", "1001ms", "1003ms"} {
			s.add(commandThatTakes(job.Key(takes), takes), s.at(1))
			supervisor.endings.Store(job.RunID(i+1), &pool.Ending{Outcome: job.OK})
		}
		s.until(2)
		for _, want := range [][3]bool{{true, false, false}, {true, true, true}} {
			var committed [3]bool
			time.Sleep(20 * time.Millisecond)
			for i := range committed {
				committed[i] = supervisor.Ending(job.RunID(i+1)) == nil
			}
			if committed != want {
				t.Errorf("after %v, committed: %v", time.Since(s.begin), committed)
			}
		}
	})
}
