package workload

import "time"

// drain is the rate at which a scheduler on a stored state starts jobs that fall due together.
func drain(t *Trial, n int) (Result, error) {
	result, err := burstInterval(t, n)
	if err == nil {
		result.Values[0] = float64(n) / (result.Values[0] / 1000)
	}
	return result, err
}

// drainSlowDisk is drain with 5 ms added to each sync: after each commit of
// belfry's journal, and before each flush of PostgreSQL's log.
func drainSlowDisk(t *Trial, n int) (Result, error) {
	t.syncDelay = 5 * time.Millisecond
	return drain(t, n)
}

// idle is the median of how far from its time a job starts, with nothing else to do.
func idle(t *Trial, n int) (Result, error) {
	const gap = 101 * time.Millisecond // out of step with any round polling interval
	return punctuality(t, n, gap, time.Duration(n)*gap, 0.5)
}
