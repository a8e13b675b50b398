//go:build unix

package socket_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/actor"
)

func TestTheActorIsThePeerWhateverItClaims(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	serve(t, path, newScheduler(t))
	control, _ := connect(t, path, false)
	ctx := actor.With(t.Context(), actor.Actor{User: "somebody else"})
	if _, err := control.Pause(ctx, job.Target{All: true}, 0); err != nil {
		t.Fatal(err)
	}
	entries, err := control.Audit(ctx, core.AuditQuery{})
	if err != nil || len(entries) != 1 || entries[0].User != actor.UserName(os.Getuid()) {
		t.Errorf("got %+v, %v", entries, err)
	}
}
