package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// A profile is what a node tells the cluster of itself.
type profile struct {
	Accepting bool // it is started, and not stopping
	Workers   int
	Queues    []string
	Funcs     []string // sorted
	Notices   map[string]string

	Host         string
	ProcessTable string // in which PID is its process
	PID          int
}

func (p profile) encode() []byte {
	encoded, _ := json.Marshal(p) // plain data always marshals
	return encoded
}

func isAccepting(encoded []byte) bool {
	var p profile
	err := json.Unmarshal(encoded, &p)
	return err == nil && p.Accepting
}

// A member is a node as the leader knows it.
type member struct {
	profile
	lease         int64
	name, address string
	role          role
	present       bool
	busy          int // runs assigned to its name and not yet over
	stranded      int // those of them that a lost node of the same name had
}

// readMembers returns the nodes that are present. Of two with one name, the one that is no stand-in comes last.
func readMembers(ctx context.Context, db *pg.Pool) ([]member, error) {
	rows, _ := db.Query(ctx, `SELECT id, name, address, role, (
			SELECT coalesce(sum((SELECT count(*) FROM tasks WHERE node = earlier.id AND state = 'claimed')), 0)::int
			FROM nodes AS earlier WHERE earlier.name = present.name AND earlier.id <> present.id),
		profile FROM present ORDER BY role = 'node', id`)
	return pgx.CollectRows(rows, scanMember)
}

func scanMember(row pgx.CollectableRow) (m member, _ error) {
	var encoded []byte
	if err := row.Scan(&m.lease, &m.name, &m.address, &m.role, &m.stranded, &encoded); err != nil {
		return m, err
	}
	err := json.Unmarshal(encoded, &m.profile)
	return m, err
}

func (m *member) ownRuns() int { return max(m.busy-m.stranded, 0) }

// room returns how many more runs m can take, capped so that sums do not overflow.
func (m *member) room() int {
	switch {
	case !m.present || !m.Accepting:
		return 0
	case m.Workers == pool.Unlimited:
		return math.MaxInt16
	}
	return min(max(m.Workers-m.ownRuns(), 0), math.MaxInt16)
}

func (m *member) canRun(j *job.Job) bool {
	_, hasFunc := slices.BinarySearch(m.Funcs, j.FuncName())
	return hasFunc && (j.Queue == "" || slices.Contains(m.Queues, j.Queue))
}

// members decides which node gets a run. It holds the nodes that are present,
// and those that are not but still have runs.
type members struct {
	leaderAddress string

	mu     sync.Mutex
	byName []*member // sorted
	next   int       // where the search starts, so that idle nodes take turns
}

// update replaces what is known of the nodes.
func (ms *members) update(present []member) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.byName {
		m.present = false
	}
	for _, latest := range present {
		m := ms.findOrAdd(latest.name)
		latest.present, latest.busy = true, m.busy
		*m = latest
	}
	ms.byName = slices.DeleteFunc(ms.byName, func(m *member) bool { return !m.present && m.busy == 0 })
}

// findOrAdd must be called with the lock held.
func (ms *members) findOrAdd(name string) *member {
	i, found := slices.BinarySearchFunc(ms.byName, name, func(m *member, name string) int { return cmp.Compare(m.name, name) })
	if !found {
		ms.byName = slices.Insert(ms.byName, i, &member{name: name})
	}
	return ms.byName[i]
}

func (ms *members) member(name string) member {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return *ms.findOrAdd(name)
}

func (ms *members) all() []member {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	all := make([]member, len(ms.byName))
	for i, m := range ms.byName {
		all[i] = *m
	}
	return all
}

func (ms *members) addBusy(name string, n int) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.findOrAdd(name).busy += n
}

// Free implements [pool.Executor].
func (ms *members) Free(int) int { return ms.Room(nil) }

// Room implements [pool.Executor]. Every node can run a nil job.
func (ms *members) Room(j *job.Job) (room int) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.byName {
		if j == nil || m.canRun(j) {
			room += m.room()
		}
	}
	return room
}

// Assign implements [pool.Executor]. It picks the least busy node.
func (ms *members) Assign(j *job.Job) (node string, ok bool) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	var best *member
	start := ms.next
	for i := range ms.byName {
		at := (start + i) % len(ms.byName)
		m := ms.byName[at]
		if m.room() > 0 && (best == nil || m.ownRuns() < best.ownRuns()) && m.canRun(j) {
			best = m
			ms.next = at + 1
		}
	}
	if best == nil {
		return "", false
	}
	best.busy++
	return best.name, true
}

// Nodes implements [pool.Executor].
func (ms *members) Nodes() []pool.Node {
	nodes := []pool.Node{}
	for _, m := range ms.all() {
		if m.present && m.role != roleStandIn {
			nodes = append(nodes, pool.Node{
				Name: m.name, Leader: m.address == ms.leaderAddress, Workers: m.Workers, Busy: m.ownRuns(), Queues: m.Queues, Funcs: m.Funcs,
			})
		}
	}
	return nodes
}

// awaitsLostRuns reports whether any run is on a node that does not answer.
func (ms *members) awaitsLostRuns() bool {
	return slices.ContainsFunc(ms.all(), func(m member) bool { return m.stranded > 0 || !m.present && m.busy > 0 })
}

// notices returns what operators should know of the nodes.
func (ms *members) notices() (texts []string) {
	for _, m := range ms.all() {
		switch {
		case m.present && m.role == roleStandIn:
			texts = append(texts, "node "+m.name+" has gone: its supervisor is seeing its commands to their end")
		case m.present:
			for _, text := range m.Notices {
				texts = append(texts, "node "+m.name+": "+text)
			}
		case m.busy > 0:
			texts = append(texts, "node "+m.name+" does not answer: the jobs that it was running wait until its lease ends")
		}
	}
	return texts
}
