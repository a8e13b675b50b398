package pool

// Unlimited is the size of a pool that starts every run at once.
const Unlimited = -1

// A Node is one machine's share of the workers.
type Node struct {
	Name    string   `json:"name"`
	Leader  bool     `json:"leader,omitzero"` // set in a cluster only
	Workers int      `json:"workers"`         // or [Unlimited]
	Busy    int      `json:"busy"`
	Queues  []string `json:"queues,omitempty"`
	Funcs   []string `json:"funcs,omitempty"` // the registered functions, sorted
}
