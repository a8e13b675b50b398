package cluster_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/belfry-scheduler/belfry/core/cluster"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// However many copies of this program run, one of them sends each hour's report.
func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	node, err := cluster.Join(ctx, os.Getenv("DATABASE_URL"), cluster.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	node.Register("report", func(_ context.Context, x job.Execution) error {
		log.Print("sending the report of ", x.Scheduled)
		return nil
	})
	if err := node.Ensure(ctx, job.Job{Key: "report"}, trigger.Trigger{Schedule: trigger.Every(time.Hour)}); err != nil {
		log.Print(err)
		stop()
	}
	if err := node.Run(ctx); err != nil {
		log.Print(err)
	}
}
