package trigger

// A State is where a trigger stands in the scheduler.
type State string

// The states.
const (
	Waiting       State = "waiting"
	Acquired      State = "acquired"  // the loop holds it, to fire it next
	Executing     State = "executing" // a run of it is in a worker
	Blocked       State = "blocked"   // its job is running and may not overlap itself
	Paused        State = "paused"
	PausedBlocked State = "paused-blocked"
	Complete      State = "complete" // it will never fire again
	Error         State = "error"    // it does not fire until it is reset
)
