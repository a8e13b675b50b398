package loop

import "errors"

// A Mode says whether the loop fires.
type Mode string

// The modes.
const (
	Idle     Mode = "idle"
	Running  Mode = "running"
	Standby  Mode = "standby"
	Stopping Mode = "stopping"
	Stopped  Mode = "stopped"
)

var (
	// ErrJournal is wrapped while the journal cannot be written. Nothing fires
	// and changes are refused until a retry gets through.
	ErrJournal = errors.New("the journal cannot be written")
	// ErrStopped is returned after a shutdown.
	ErrStopped = errors.New("the scheduler has stopped")
)
