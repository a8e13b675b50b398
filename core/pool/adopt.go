package pool

import (
	"errors"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

var errSchedulerEnded = errors.New("the scheduler ended during the run")

// await is the shell around a run that an earlier scheduler fired. If that
// provably never started it, it starts now, unless it has misfired.
func (p *Pool) await(t *task) {
	result := &t.worker.result
	fire := result.Fire
	result.Started = fire.Fired
	err := ErrLost
	if s := p.opts.Supervisor; s != nil {
		err = s.Adopt(t, execution(fire, fire.Fired, t))
	}
	unknown := errors.Is(err, ErrNeverStarted) || errors.Is(err, ErrLost)
	switch {
	case unknown && !p.supervises(fire.Definition):
		p.awaitFunction(t)
	case !errors.Is(err, ErrNeverStarted):
		p.finish(t, job.Failed, err, nil) // the error or the ending has the outcome
	case fire.Misfired:
		p.finish(t, job.Missed, err, nil)
	default:
		p.run(t, 0)
	}
}

// awaitFunction waits for whatever a Go function may have left running.
func (p *Pool) awaitFunction(t *task) {
	defer p.finish(t, job.Interrupted, errSchedulerEnded, nil)
	if p.opts.Adopt == nil {
		return
	}
	result := &t.worker.result
	if timeout := result.Fire.Definition.Timeout; timeout > 0 {
		// A run that ended while no scheduler was there did not time out.
		t.setTimeout(max(timeout-p.now().Sub(result.Fire.Fired), time.Second), timeout)
	}
	p.opts.Adopt(t, result.Run())
}
