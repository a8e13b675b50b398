package e2e

import (
	"testing"

	"github.com/belfry-scheduler/belfry/core/cluster"
)

func TestRestartKeepsAClusterInStandby(t *testing.T) {
	c := newClusterBox(t)
	c.start("a", "-f", c.write("jobs.toml", tickJob))
	client, err := cluster.Connect(t.Context(), c.state, cluster.ClientOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.Standby(t.Context()); err != nil {
		t.Fatal(err)
	}
	ticks := len(c.history("tick"))
	c.must("restart")
	if mode := c.status().Mode; mode != "standby" || len(c.history("tick")) != ticks {
		t.Fatalf("the mode is %s, and %d ticks have become %d", mode, ticks, len(c.history("tick")))
	}
	if err := client.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it fires again", func() bool { return len(c.history("tick")) > ticks })
}
