// Package core is a job scheduler: jobs, triggers, groups, priorities, calendars
// and misfire policies, on a bounded pool of workers.
//
//	s := core.New(core.Options{})
//	s.Register("report", sendReport)
//	err := s.Schedule(ctx, job.Job{Key: "report"}, trigger.Trigger{Schedule: trigger.Every(time.Hour)})
//	...
//	err = s.Run(ctx)
//
// A [Scheduler] promises that:
//
//   - every due fire ends in history, as a run or as missed with the count and the reason;
//   - a fire starts once, and a repeat is a recorded retry, recovery or rerun;
//   - nothing fires early, and no state needs a restart to clear;
//   - a job does not overlap itself unless it is concurrent, nor exceed a lock;
//   - no viewer, however slow, delays a fire.
//
// [New] keeps everything in memory. [Open] takes a journal, such as that of
// package journal/sqlite, and keeps the promises across restarts and crashes.
// Schedulers work under testing/synctest.
//
// # Terms
//
// A job ([job.Job]) is what to do, and a trigger ([trigger.Trigger]) is when. Each time
// that a trigger's schedule names is a slot, and a fire is a trigger at one slot. A
// run ([job.Run]) is one attempt at a fire. A fire that is too late is a misfire.
//
// A step is a trigger with no schedule, which follows other jobs. The job at the
// top is its root, and each fire of the root opens a flow, in which every step gets one turn.
//
// # Methods by task
//
//   - Define: [Scheduler.Func], [Scheduler.Register], [Scheduler.Schedule], [Scheduler.Ensure],
//     [Scheduler.Reschedule], [Scheduler.Unschedule], [Scheduler.Remove], and [Scheduler.Apply] for many at once.
//   - Start and stop: [Scheduler.Run], or [Scheduler.Start], [Scheduler.Standby] and [Scheduler.Shutdown].
//   - Hold: [Scheduler.Pause], [Scheduler.Resume], [Scheduler.SkipNext], [Scheduler.ResetError], [Scheduler.Resize].
//   - Run by hand: [Scheduler.RunNow], [Scheduler.Rerun], [Scheduler.Backfill], [Scheduler.Cancel], [Scheduler.Kill].
//   - Watch: [Scheduler.Snapshot], [Scheduler.Detail], [Scheduler.Events], [Scheduler.Listen].
//   - Look back: [Scheduler.History], [Scheduler.Output], [Scheduler.Search], [Scheduler.Audit].
//   - Look ahead: [Scheduler.Forecast], [Scheduler.Timeline].
//
// [Control] is the part of these that also works over a socket and in a cluster.
// Package service adds job files, commands, alerts and the console's socket.
//
// The packages store, loop, pool and remote are its engine. Programs need
// none of them, and their exported names may change in any release.
package core
