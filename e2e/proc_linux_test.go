package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func procPath(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// procFile returns one of a process's files in /proc, or "" if the process has ended.
func procFile(pid int, name string) string {
	text, _ := os.ReadFile(procPath(pid, name))
	return string(text)
}

// procField returns the first word of a line of /proc/PID/status.
func procField(pid int, name string) string {
	_, rest, _ := strings.Cut(procFile(pid, "status"), "\n"+name+":")
	return strings.Fields(rest + " -")[0]
}

// procNumber is procField for a number. It is 0 if the process has ended.
func procNumber(pid int, name string) int {
	n, _ := strconv.Atoi(procField(pid, name))
	return n
}

// processesWhere returns the IDs of the processes that pass a test.
func processesWhere(test func(pid int) bool) (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if test(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}
