package core_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// runFor runs s until that many runs have finished, and prints its history.
func runFor(s *core.Scheduler, runs int) {
	ctx, stop := context.WithCancel(context.Background())
	finished := make(chan struct{}, runs)
	s.Listen(core.Listener{Finished: func(context.Context, job.Run) {
		if finished <- struct{}{}; len(finished) == runs {
			stop()
		}
	}})
	check(s.Run(ctx))
	history, err := s.History(context.Background(), journal.Query{})
	check(err)
	for _, run := range slices.Backward(history) {
		fmt.Printf("%s: %s %q\n", run.Trigger, run.Outcome, run.Reason)
	}
}

func nothing(context.Context, job.Execution) error { return nil }

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	s := core.New(core.Options{})
	s.Register("greet", func(context.Context, job.Execution) error {
		fmt.Println("hello")
		stop()
		return nil
	})
	check(s.Schedule(ctx, job.Job{Key: "greet"}, trigger.Trigger{Schedule: trigger.At(time.Now())}))
	check(s.Run(ctx))
	// Output: hello
}

// A simple trigger repeats at an interval, from a start, a number of times.
func Example_simpleTrigger() {
	start := time.Date(2030, time.March, 1, 9, 0, 0, 0, time.UTC)
	t := trigger.Trigger{Schedule: trigger.Every(90 * time.Minute), Start: start, Times: 3}
	for _, at := range t.Upcoming(start, trigger.Chain{}, 10) {
		fmt.Println(at.UTC().Format(time.Kitchen))
	}
	// Output:
	// 9:00AM
	// 10:30AM
	// 12:00PM
}

// Five fields are cron's dialect, and six or seven are Quartz's.
func Example_cronTrigger() {
	from := time.Date(2030, time.March, 1, 0, 0, 0, 0, time.UTC)
	for _, expr := range []string{"30 2 * * mon", "0 15 10 ? * 6L"} {
		schedule, err := trigger.Cron(expr, time.UTC)
		check(err)
		t := trigger.Trigger{Schedule: schedule}
		fmt.Println(t.Upcoming(from, trigger.Chain{}, 1)[0].UTC().Format(time.ANSIC))
	}
	// Output:
	// Mon Mar  4 02:30:00 2030
	// Fri Mar 29 10:15:00 2030
}

// A job keeps data from one run to the next.
func Example_jobState() {
	ctx, s := context.Background(), core.New(core.Options{})
	s.Register("count", func(_ context.Context, x job.Execution) error {
		n, err := strconv.Atoi(x.Data["n"])
		fmt.Println("n is", n)
		x.Keep("n", strconv.Itoa(n+1))
		return err
	})
	check(s.Schedule(ctx, job.Job{Key: "count", Data: job.Data{"n": "1"}}))
	for range 2 {
		_, err := s.RunNow(ctx, "count", nil)
		check(err)
	}
	runFor(s, 2)
	// Output:
	// n is 1
	// n is 2
	// DEFAULT/count: ok ""
	// DEFAULT/count: ok ""
}

// Each trigger's policy decides what follows a fire that is too late.
func Example_misfires() {
	now := time.Date(2030, time.March, 1, 9, 0, 0, 0, time.UTC)
	s := core.New(core.Options{Now: func() time.Time { return now }})
	s.Register("nothing", nothing)
	for _, policy := range []trigger.Misfire{trigger.FireOnce, trigger.Skip} {
		hourly := trigger.Trigger{Schedule: trigger.Every(time.Hour), Misfire: policy}
		check(s.Schedule(context.Background(), job.Job{Key: job.Key(policy), Func: "nothing"}, hourly))
	}
	now = now.Add(5 * time.Hour) // and only then does the scheduler start
	runFor(s, 1)
	// Output:
	// DEFAULT/fire-once: missed "the scheduler was not running"
	// DEFAULT/fire-once: ok ""
	// DEFAULT/skip: missed "the scheduler was not running"
}

// An error is retried, with backoff. An instruction can take the trigger out of service instead.
func Example_errors() {
	s := core.New(core.Options{})
	s.Register("sync", func(_ context.Context, x job.Execution) error {
		if x.Attempt == 1 {
			return errors.New("connection reset")
		}
		x.Then(job.FailTrigger)
		return errors.New("wrong password")
	})
	j := job.Job{Key: "sync", Retries: 5, Backoff: time.Millisecond}
	check(s.Schedule(context.Background(), j, trigger.Trigger{Schedule: trigger.Every(time.Hour), Start: time.Now()}))
	runFor(s, 2)

	detail, err := s.Detail(context.Background(), "sync")
	check(err)
	fmt.Println(detail.Row.State, "from", detail.Row.Error)
	// Output:
	// DEFAULT/sync: failed "connection reset; retry in 1ms"
	// DEFAULT/sync: failed "wrong password"
	// error from run 2: wrong password
}

// Killing a run cancels its context.
func Example_interrupt() {
	ctx, s := context.Background(), core.New(core.Options{})
	started := make(chan job.RunID)
	s.Register("endless", func(ctx context.Context, x job.Execution) error {
		started <- x.ID
		<-ctx.Done()
		return ctx.Err()
	})
	check(s.Schedule(ctx, job.Job{Key: "endless"}, trigger.Trigger{Schedule: trigger.At(time.Now())}))
	go func() { check(s.Kill(ctx, <-started)) }()
	runFor(s, 1)
	// Output: DEFAULT/endless: killed "killed on request"
}

// A calendar excludes times from the triggers that name it.
func Example_calendars() {
	closed, err := trigger.CalendarSpec{Dates: []string{"12-25", "12-26"}, Weekdays: []string{"sat", "sun"}, TZ: "UTC"}.Parse()
	check(err)
	closed.Name = "closed"
	defs := core.Definitions{
		Calendars: []trigger.Calendar{closed},
		Jobs:      []job.Job{{Key: "report"}},
		Triggers:  []trigger.Trigger{{Key: "report", Job: "report", Schedule: trigger.MustCron("0 9 * * *", time.UTC), Calendar: "closed"}},
	}
	from := time.Date(2030, time.December, 24, 0, 0, 0, 0, time.UTC)
	for fire, err := range core.Forecast(context.Background(), defs, core.Span{From: from, Until: from.AddDate(0, 0, 7)}) {
		check(err)
		fmt.Println(fire.Time.UTC().Format("Mon Jan 2"))
	}
	// Output:
	// Tue Dec 24
	// Fri Dec 27
	// Mon Dec 30
}

// A listener hears of the runs that its target matches, and can veto them.
func Example_listeners() {
	s := core.New(core.Options{Workers: 1})
	s.Register("nothing", nothing)
	s.Listen(core.Listener{
		Target: job.Target{Group: "billing"},
		Veto:   func(context.Context, job.Execution) error { return errors.New("the books are closed") },
	})
	now := trigger.Trigger{Schedule: trigger.At(time.Now())}
	for _, key := range []job.Key{"billing/invoice", "etl/ingest"} {
		check(s.Schedule(context.Background(), job.Job{Key: key, Func: "nothing"}, now))
	}
	runFor(s, 2)
	// Output:
	// billing/invoice: vetoed "the books are closed"
	// etl/ingest: ok ""
}

// Of the triggers that are due together, the highest priority gets a worker first.
func Example_priorities() {
	s := core.New(core.Options{Workers: 1})
	s.Register("nothing", nothing)
	now := trigger.At(time.Now())
	check(s.Schedule(context.Background(), job.Job{Key: "nothing"},
		trigger.Trigger{Key: "low", Schedule: now, Priority: new(1)},
		trigger.Trigger{Key: "normal", Schedule: now},
		trigger.Trigger{Key: "urgent", Schedule: now, Priority: new(10)},
	))
	runFor(s, 3)
	// Output:
	// DEFAULT/urgent: ok ""
	// DEFAULT/normal: ok ""
	// DEFAULT/low: ok ""
}
