package tui_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/tui"
)

// A program puts the console on its own scheduler.
func ExampleRun() {
	ctx := context.Background()
	s := core.New(core.Options{})
	s.Register("greet", func(_ context.Context, x job.Execution) error {
		_, err := fmt.Fprintln(x, "hello")
		return err
	})
	if err := s.Schedule(ctx, job.Job{Key: "greet"}, trigger.Trigger{Schedule: trigger.Every(5 * time.Second)}); err != nil {
		log.Fatal(err)
	}
	if err := tui.Run(ctx, s, tui.Options{Owner: true}); err != nil {
		log.Print(err)
	}
	if err := s.Shutdown(ctx); err != nil {
		log.Print(err)
	}
}
