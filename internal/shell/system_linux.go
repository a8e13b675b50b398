package shell

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The fields of /proc/PID/stat that follow the program's name; see proc_pid_stat(5).
const (
	statState   = 0
	statGroup   = 2
	statSession = 3
	statThreads = 17
	statStarted = 19
)

func readBootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// processes yields the process table.
func processes(yield func(processInfo) bool) {
	for _, pid := range numberedFiles("/proc") {
		p, ok := findProcess(pid)
		if ok && !yield(p) {
			return
		}
	}
}

func numberedFiles(dir string) []int {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	var numbers []int
	for _, name := range names {
		n, err := strconv.Atoi(name)
		if err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// readProc returns what one read gives of a process's file in /proc, or "". It is called
// several times for each command, and os.ReadFile makes three times the system calls.
func readProc(pid int, name string) string {
	fd, err := syscall.Open(procPath(pid, name), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	n, _ := syscall.Read(fd, buffer[:])
	return string(buffer[:max(n, 0)])
}

func findProcess(pid int) (processInfo, bool) { return parseStat(pid, readProc(pid, "stat")) }

func parseStat(pid int, stat string) (processInfo, bool) {
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]) // the name may hold anything
	if len(fields) <= statStarted {
		return processInfo{}, false
	}
	p := processInfo{pid: pid}
	p.group, _ = strconv.Atoi(fields[statGroup])
	p.session, _ = strconv.Atoi(fields[statSession])
	p.started, _ = strconv.ParseInt(fields[statStarted], 10, 64)
	// A process whose first thread has ended looks like a zombie while the others work on.
	threads, _ := strconv.Atoi(fields[statThreads])
	p.dead = (fields[statState] == "Z" || fields[statState] == "X") && threads <= 1
	return p, true
}

func environOf(pid int) []string {
	environ, _ := os.ReadFile(procPath(pid, "environ"))
	return strings.Split(string(environ), "\x00")
}

// awaitExit waits in the runtime's poller until a child has exited, or returns
// at once on a kernel that cannot do that.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	conn, err := file.SyscallConn()
	if err == nil {
		_ = conn.Read(func(uintptr) bool { return readable(fd) })
	}
}

func readable(fd int) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// peakAtExit returns the kernel's figure for the largest process of a command,
// or 0 if that may be this process's own: a child begins in its parent's
// memory, and keeps that high-water mark through exec.
func peakAtExit(state *os.ProcessState) int64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok {
		return 0
	}
	var own syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &own); err != nil {
		return 0
	}
	if usage.Maxrss <= own.Maxrss+own.Maxrss/4 { // the kernel's counters are approximate
		return 0
	}
	return int64(usage.Maxrss) << 10 //nolint:unconvert // 32 bits on some systems
}

// peakSoFar returns the most memory that a process, or any one of its living
// descendants, has used since it loaded its program.
func peakSoFar(pid int) int64 {
	_, rest, _ := strings.Cut(readProc(pid, "status"), "\nVmHWM:")
	kib, _, _ := strings.Cut(rest, "kB")
	peak, _ := strconv.ParseInt(strings.TrimSpace(kib), 10, 64)
	peak <<= 10
	for _, thread := range numberedFiles(procPath(pid, "task")) {
		children := readProc(pid, "task/"+strconv.Itoa(thread)+"/children")
		for field := range strings.FieldsSeq(children) {
			child, _ := strconv.Atoi(field)
			peak = max(peak, peakSoFar(child))
		}
	}
	return peak
}
