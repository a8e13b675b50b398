package event_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/belfry-scheduler/belfry/core/event"
)

func publish(bus *event.Bus, texts ...string) (built int) {
	for _, text := range texts {
		bus.Publish(func() event.Event { built++; return event.Event{Text: text} })
	}
	return built
}

func wantNext(t *testing.T, sub *event.Subscription, want string) {
	t.Helper()
	batch, err := sub.Next(t.Context())
	got := ""
	for _, e := range batch.Events {
		got += e.Text
	}
	if got = fmt.Sprint(got, " ", batch.Lost, " ", err); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachSubscriberIsToldWhatItLost(t *testing.T) {
	var bus event.Bus
	if publish(&bus, "unheard") != 0 {
		t.Error("an event was built for nobody")
	}
	small, large := bus.Subscribe(1), bus.Subscribe(3)
	if built := publish(&bus, "a", "b", "c", "d", "e"); built != 3 {
		t.Errorf("%d events were built, and 3 had takers", built)
	}
	wantNext(t, small, "a 4 <nil>")
	wantNext(t, large, "abc 2 <nil>")
	small.Close()
	publish(&bus, "f")
	bus.Close()
	wantNext(t, large, "f 0 <nil>")
	wantNext(t, large, " 0 no more events")
}

func TestNextEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := new(event.Bus).Subscribe(1).Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
