package loop

import (
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// A kernelAlarm is a timerfd on the wall clock. It rings within tens of
// microseconds, and at once when the clock is stepped or the machine wakes.
// It makes no ordinary system call for a ring: see [sysmonWaker].
type kernelAlarm struct {
	fd    int
	file  *os.File
	setTo atomic.Int64 // 0 once it has rung
}

func newWallAlarm(ring func()) alarm {
	if isSimulated() {
		return newTimerAlarm(time.Now, ring)
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return newTimerAlarm(time.Now, ring)
	}
	a := &kernelAlarm{fd: fd, file: os.NewFile(uintptr(fd), "timerfd")}
	go a.listen(ring)
	return a
}

// listen rings each time that the timer expires, until it is closed.
func (a *kernelAlarm) listen(ring func()) {
	conn, err := a.file.SyscallConn()
	if err != nil {
		return
	}
	sysmon := newSysmonWaker()
	var expirations [8]byte
	_ = conn.Read(func(fd uintptr) (done bool) { // it fails once the file is closed
		_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&expirations)), uintptr(len(expirations)))
		if errno != unix.EAGAIN { // a step of the clock makes the read fail, which is as good as a ring
			a.setTo.Store(0)
			sysmon.wakeSoon(time.Now())
			ring()
		}
		return false
	})
}

// isSimulated reports whether time.Now is not the kernel's clock, as under testing/synctest.
func isSimulated() bool {
	var before, after unix.Timespec
	errBefore := unix.ClockGettime(unix.CLOCK_REALTIME, &before)
	t := time.Now().UnixNano()
	errAfter := unix.ClockGettime(unix.CLOCK_REALTIME, &after)
	return errBefore != nil || errAfter != nil || t < before.Nano() || t > after.Nano()
}

func (a *kernelAlarm) set(at series.Instant) {
	if a.setTo.Swap(int64(at)) == int64(at) {
		return
	}
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(at))}
	const flags = unix.TFD_TIMER_ABSTIME | unix.TFD_TIMER_CANCEL_ON_SET
	// This fails only to say that the clock was stepped, and then too the timer is set.
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(a.fd), flags, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
}

func (a *kernelAlarm) close() { a.file.Close() }

// sleepExactly is [time.Sleep], which here may take a millisecond more. It may return early.
func sleepExactly(d time.Duration) {
	if isSimulated() {
		time.Sleep(d)
		return
	}
	_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(d))), nil) // a signal cuts it short
}
