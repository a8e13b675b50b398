package tui

import (
	"context"
	"errors"
	"time"
)

// A slow read rests for a multiple of the time that it took, so that it costs a
// hundredth of a core at most, or a tenth while the screen shows it to be outdated.
const restRatio, outdatedRestRatio = 100, 10

// A slowRead holds an answer of type T, to a question of type Q, that costs more
// than what is on screen. It is read apart from a page's query, so that it holds
// up neither the clock nor the keys.
type slowRead[Q comparable, T any] struct {
	value    T
	answered Q // the question that value answers
	err      error

	asked    Q
	cancel   context.CancelFunc // set while a read is under way
	readAt   time.Time
	took     time.Duration
	outdated bool
}

// answer returns the latest answer to a question, or the zero value.
func (r *slowRead[Q, T]) answer(question Q) (value T) {
	if r.answered == question {
		return r.value
	}
	return value
}

// set takes an answer, which began to be read at the given time.
func (r *slowRead[Q, T]) set(question Q, value T, began time.Time) {
	r.value, r.answered, r.asked = value, question, question
	r.noteCost(began)
}

func (r *slowRead[Q, T]) noteCost(began time.Time) {
	r.readAt, r.took = time.Now(), time.Since(began)
}

// keepFresh starts a read if the question is new, or the answer is outdated or has
// outlived maxAge. It calls then, unless that is nil, once the new answer is in.
func (r *slowRead[Q, T]) keepFresh(t *tasks, question Q, maxAge time.Duration, read func(context.Context) (T, error), then func()) {
	rest := max(maxAge, restRatio*r.took)
	if r.outdated {
		rest = outdatedRestRatio * r.took
	}
	fresh := r.cancel != nil || time.Since(r.readAt) < rest
	if question == r.asked && fresh {
		return
	}
	r.stop()
	r.asked, r.outdated = question, false
	began := time.Now()
	r.cancel = background(t, read, func(value T, err error) {
		if question != r.asked || errors.Is(err, context.Canceled) {
			return
		}
		r.cancel, r.err = nil, err
		if err != nil {
			r.noteCost(began)
			return
		}
		r.set(question, value, began)
		if then != nil {
			then()
		}
	})
}

// stop cancels the read that is under way, if any.
func (r *slowRead[Q, T]) stop() {
	if r.cancel != nil {
		r.cancel()
	}
}
