package remote_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/remote"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func newScheduler(t *testing.T) *core.Scheduler {
	s := core.New(core.Options{Node: "here"})
	t.Cleanup(func() { _ = s.Shutdown(t.Context()) })
	return s
}

// A loopback is the shortest transport.
type loopback struct{ core.Control }

func (l loopback) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	return remote.Serve(ctx, l.Control, method, request), nil
}

// A canned transport answers every call alike, and notes the methods.
type canned struct {
	response []byte
	err      error
	methods  []string
}

func (c *canned) Call(_ context.Context, method string, _ []byte) ([]byte, error) {
	c.methods = append(c.methods, method)
	return c.response, c.err
}

func (*canned) Events(context.Context) iter.Seq2[event.Batch, error] { return nil }

// callEach calls each method of the interface I on c with zero arguments, and yields its error.
func callEach[I any](ctx context.Context, c core.Control) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for method := range reflect.TypeFor[I]().Methods() {
			if method.Name == "Events" {
				continue
			}
			args := []reflect.Value{reflect.ValueOf(ctx)}
			for i := 1; i < method.Type.NumIn(); i++ {
				args = append(args, reflect.Zero(method.Type.In(i)))
			}
			results := reflect.ValueOf(c).MethodByName(method.Name).Call(args)
			err, _ := reflect.TypeAssert[error](results[len(results)-1])
			if !yield(method.Name, err) {
				return
			}
		}
	}
}

// story puts a scheduler through every method, and returns all that it answered.
func story(t *testing.T, reach func(*core.Scheduler) core.Control) (answers []string) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		s := newScheduler(t)
		s.Register("report", func(ctx context.Context, x job.Execution) error {
			fmt.Fprint(x, "\xff\x00", x.Data["day"])
			<-ctx.Done()
			return ctx.Err()
		})
		c := reach(s)
		got := func(v any, err error) {
			text, _ := json.Marshal(v)
			answers = append(answers, fmt.Sprintf("%s %v", text, err))
		}
		did := func(err error) { got(nil, err) }
		key, group := job.Key("etl/report"), job.Target{Group: "etl"}
		span := core.Span{Until: time.Now().Add(6 * time.Hour)}
		change := core.Change{Definitions: core.Definitions{
			Jobs:     []job.Job{{Key: key, Timeout: time.Minute}},
			Triggers: []trigger.Trigger{{Key: key, Job: key, Schedule: trigger.MustCron("30 * * * *", time.UTC), Priority: new(7)}},
		}}

		did(c.Apply(ctx, change))
		did(c.Apply(ctx, change))
		did(c.Start(ctx))
		did(c.Resize(ctx, 3))
		got(c.RunNow(ctx, key, job.Data{"day": "monday"}))
		time.Sleep(time.Second)
		got(c.Output(ctx, 1, 1))
		did(c.Kill(ctx, 1))
		time.Sleep(time.Second)
		did(c.SkipNext(ctx, key))
		got(c.Forecast(ctx, span, 2))
		got(c.Timeline(ctx, span, 3))
		got(c.Pause(ctx, group, 5*time.Hour))
		time.Sleep(4 * time.Hour)
		got(c.Owed(ctx, group))
		got(c.Resume(ctx, group, core.SkipMissed))
		did(c.ResetError(ctx, "nothing"))
		did(c.Standby(ctx))
		synctest.Wait()
		got(c.Find(ctx, "report"))
		got(c.Detail(ctx, key))
		got(c.History(ctx, journal.Query{Job: key}))
		got(c.Export(ctx))
		got(c.Snapshot(ctx, core.View{Rows: core.Window{Limit: 5}, Groups: core.Window{Limit: 5}}))
	})
	return answers
}

func TestClientAnswersAsTheSchedulerDoes(t *testing.T) {
	want := story(t, func(s *core.Scheduler) core.Control { return s })
	got := story(t, func(s *core.Scheduler) core.Control { return remote.NewClient(loopback{s}) })
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("answer %d:\n got %s\nwant %s", i, got[i], want[i])
		}
	}
}

func TestEveryMethodHasItsOwnNameAndReportsTheTransportsFailure(t *testing.T) {
	transport := &canned{err: errors.New("cable cut")}
	for name, err := range callEach[core.Control](t.Context(), remote.NewClient(transport)) {
		if !errors.Is(err, transport.err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(transport.methods))); len(distinct) != len(transport.methods) {
		t.Errorf("names repeat: %v", transport.methods)
	}
}

func TestErrorsKeepTheirTextAndIdentity(t *testing.T) {
	sentinels := []error{
		core.ErrInvalid, core.ErrNotFound, core.ErrExists, core.ErrNeverFires, core.ErrInUse, core.ErrOwned, core.ErrNoRun,
		core.ErrNotRunning, core.ErrJournal, core.ErrStopped, remote.ErrReadOnly, context.Canceled, context.DeadlineExceeded,
	}
	for i, sentinel := range sentinels {
		sent := fmt.Errorf("job <x>: %w", sentinel)
		response := wire.Refusal(sent)
		for _, got := range []error{remote.NewClient(&canned{response: response}).Start(t.Context()), remote.Refused(response)} {
			if got == nil || got.Error() != sent.Error() {
				t.Fatalf("got %v, want %v", got, sent)
			}
			for j, other := range sentinels {
				if errors.Is(got, other) != (i == j) {
					t.Errorf("errors.Is(%q, %q) = %t", got, other, i != j)
				}
			}
		}
	}
}

func TestServeRefusesWhatItCannotRead(t *testing.T) {
	s := newScheduler(t)
	for _, c := range []struct {
		method, request string
		want            error
	}{
		{"find", `"x"`, nil},
		{"find", `{`, core.ErrInvalid},
		{"find", `7`, core.ErrInvalid},
		{"levitate", `{}`, errors.ErrUnsupported},
	} {
		if err := remote.Refused(remote.Serve(t.Context(), s, c.method, []byte(c.request))); !errors.Is(err, c.want) {
			t.Errorf("%s %s: got %v, want %v", c.method, c.request, err, c.want)
		}
	}
}

func TestReadOnlyRefusesEveryChangeAndNoRead(t *testing.T) {
	s := newScheduler(t)
	c := remote.ReadOnly(s)
	for name, err := range callEach[core.Operator](t.Context(), c) {
		if !errors.Is(err, remote.ErrReadOnly) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for name, err := range callEach[core.Viewer](t.Context(), c) {
		if errors.Is(err, remote.ErrReadOnly) {
			t.Errorf("%s was refused", name)
		}
	}
}
