package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/belfry-scheduler/belfry/internal/host"
)

// stopSignals ask a process to finish its work and exit.
var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// explainOpening words for a user why a state could not be hosted.
func (a *app) explainOpening(ctx context.Context, err error) error {
	if !errors.Is(err, host.ErrHeld) {
		return explainProblems("nothing was started", err)
	}
	holder := a.describeHolder(ctx)
	if holder == "" { // a program on a bare journal, to which nothing can attach
		return err
	}
	return fmt.Errorf("%w%s: 'belfry' attaches to it, and --state names another", err, holder)
}

// describeHolder names the state's scheduler, or returns "" if none answers promptly.
func (a *app) describeHolder(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s, err := a.connect(ctx, host.Access{LiveOnly: true})
	if err != nil {
		return ""
	}
	defer s.Close()
	return " (" + holderText(s.info) + ")"
}

func holderText(info host.Info) string {
	if info.PID == 0 {
		return info.Holder
	}
	return fmt.Sprintf("%s, pid %d", info.Holder, info.PID)
}

// shutDown gives stop a context that ends at a further stop signal, or with grace if there is one.
func shutDown(ctx context.Context, grace *time.Duration, stop func(context.Context) error) error {
	graceful, release := signal.NotifyContext(ctx, stopSignals...)
	defer release()
	if grace != nil {
		var cancel context.CancelFunc
		graceful, cancel = context.WithTimeout(graceful, *grace)
		defer cancel()
	}
	return stop(graceful)
}
