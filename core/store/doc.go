// Package store is the scheduler's one state machine, Quartz's JobStore: jobs,
// triggers, groups and calendars, and the queue that orders the triggers.
//
// It has no clock, does no I/O and starts no goroutine. The time comes in as an
// argument, and what has to be saved comes out of [Store.Drain]. It is not safe
// for concurrent use. An operation that fails changes nothing.
//
// One fire goes through these stages, each in the file of that name:
//
//	apply     [Store.Apply] puts a trigger in the queue.
//	acquire   [Queue.Acquire] reserves it when it is next.
//	fire      [Store.Fire] starts a run and advances the trigger, or has it wait.
//	complete  [Store.Complete] records the result, and queues a retry if need be.
//
// A trigger's state is derived, not stored: from its own marks, its groups'
// pauses and whether its job is running. So pausing a group, or blocking a job,
// costs the same for one trigger as for a million.
//
// # Terms
//
// Package core gives job, trigger, slot, fire, run, step, root, flow and turn. Here also:
//
//	entry       a trigger, an extra run or a placeholder: one row of the queue
//	extra run   a run that no schedule calls for, such as a retry or a step's turn
//	owed        of a slot: due, and neither run nor dropped yet
//	advance     what firing or dropping comes to: a slot to run, those missed, the next cursor
//	resource    what a due fire may lack, such as a lock; its line is those who wait for it
//	marks       what is saved of a job or a trigger besides its definition
//	withdrawn   no longer in its file, and remembered for an hour in case it comes back
//
// A slot is always a time, except in [job.Lock.Slots]. [trigger.Waiting] is Quartz's
// state for a trigger that nothing holds, and has nothing to do with lines.
//
// This package is part of the engine. Programs use package core, and the names
// here may change in any release.
package store
