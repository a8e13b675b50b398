package engine

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// processTable names the set of processes that this one can see by their IDs: a
// boot of the kernel, and a namespace in it. It is empty where the system does not say.
var processTable = sync.OnceValue(func() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || namespaceErr != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + namespace
})

// endDeadLeases ends the leases of nodes whose process was on this machine and is
// gone, so that their jobs need not wait. It passes over a node that has a [Place],
// as the runs of that outlive its process.
func (n *Node) endDeadLeases(ctx context.Context) error {
	if processTable() == "" {
		return nil
	}
	rows, _ := n.db.Query(ctx, `SELECT id, name, address, role, 0, profile FROM nodes WHERE place = '' AND id NOT IN (SELECT id FROM present)`)
	absent, err := pgx.CollectRows(rows, scanMember)
	for _, m := range absent {
		if m.ProcessTable == processTable() && isGone(m.PID) {
			err = errors.Join(err, endLease(ctx, n.db, m.lease))
		}
	}
	return err
}

func isGone(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // it only closes a descriptor
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
