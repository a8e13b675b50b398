// Package engine is how a cluster works. It is not for users: programs use package
// cluster, and this one may change in any release. It is exported because the belfry
// program, which is outside core, needs more of it than they do.
//
// One node leads. It runs a [core.Scheduler] on the database's journal, and the
// transaction that commits a fire also puts the run in the River queue of a node
// that has the job's function, its queue and a free worker. That node claims the
// run, runs it, and stores the result for whoever leads by then. Every call on a
// [Node] or a [Client] goes to the leader, through the database.
//
// Where to read:
//
//	a node's life      config, node, lease, election, shutdown, downtime
//	and after it       restart, inherit, dead_processes
//	the leader         leadership, duties, members, standby, alerts
//	one fire, in turn  fence (commit), delivery (River), tasks (its states), worker (run), dispatcher (collect)
//	calls and events   leader_client, rpc, node_calls, events, listeners, client
//	job files          files, file_version, file_registry, merge, renamed_jobs, zone, copy
//
// The tables are defined in core/internal/pg/format.
package engine
