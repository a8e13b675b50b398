package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// works are the shop's functions, by name.
var works = map[string]job.Func{
	"ingest": pretend(func(w *work) error {
		orders := w.between(40, 400)
		w.log(100, "reading orders after offset %d", 48_000+int(w.ID)*173)
		w.log(orders, "validated %d orders, %d duplicates dropped", orders, orders/60)
		w.log(60, "committed to warehouse.orders")
		return nil
	}),
	"compact": pretend(func(w *work) error {
		segments := 24
		if w.Trigger.Name() == "compact-hot" {
			segments = 6
		}
		w.log(200, "found %d segments under 64 MiB", segments)
		for i := range segments {
			w.log(w.between(250, 290), "merged segment %2d/%d  %6d rows  %4.1f MiB freed", i+1, segments, w.between(9_000, 90_000), w.dice.Float64()*40)
		}
		w.log(50, "swapped the manifest")
		return nil
	}),
	"charge": pretend(func(w *work) error {
		for range w.between(6, 9) {
			w.log(200, "captured payment %d: EUR %d.%02d", w.between(70_000, 99_999), w.between(8, 240), w.between(0, 99))
		}
		return nil
	}),
	"invoice": pretend(func(w *work) error {
		w.log(300, "%d orders to invoice (attempt %d)", w.between(12, 60), w.Attempt)
		w.log(200, "asking the tax service for rates")
		// One attempt in three fails, the first among them. A job's data outlasts its runs.
		attempts, _ := strconv.Atoi(w.Data["attempts"])
		w.Keep("attempts", strconv.Itoa(attempts+1))
		if attempts%3 == 0 {
			w.log(500, "ERROR tax service: 503 Service Unavailable")
			return errors.New("tax API: 503")
		}
		w.log(w.between(300, 700), "rendered the invoices and filed them")
		return nil
	}),
	"kpis": pretend(func(w *work) error {
		for _, region := range []string{"north", "east", "south", "west"} {
			w.log(w.between(400, 700), "%-5s  %4d orders  EUR %6d", region, w.between(200, 900), w.between(9_000, 60_000))
		}
		return nil
	}),
	"outbox": pretend(func(w *work) error {
		mails := w.between(5, 40)
		w.log(200, "%d mails queued", mails)
		w.log(mails*20, "sent %d, none bounced", mails)
		return nil
	}),
	"backup": pretend(func(w *work) error {
		for percent := 10; percent <= 100; percent += 10 {
			w.log(800, "%s: %3d%%  %5.1f MiB/s", w.Job.Key.Name(), percent, 80+w.dice.Float64()*30)
		}
		w.log(300, "checksum matches")
		return nil
	}),
}

// work is one run of a pretended job.
type work struct {
	job.Execution
	ctx  context.Context
	dice *rand.Rand
}

// pretend makes a script into a job's function, which stops when it is cancelled.
func pretend(script func(*work) error) job.Func {
	return func(ctx context.Context, x job.Execution) error {
		err := script(&work{x, ctx, rand.New(rand.NewPCG(uint64(x.ID), 0))})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	}
}

// log lets some milliseconds pass, and says what was done in them.
func (w *work) log(ms int, format string, args ...any) {
	select {
	case <-w.ctx.Done():
	case now := <-time.After(time.Duration(ms) * time.Millisecond):
		fmt.Fprintln(w, now.Format("15:04:05.000"), fmt.Sprintf(format, args...))
	}
}

func (w *work) between(least, most int) int { return least + w.dice.IntN(most-least+1) }
