package supervisor

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime"

	"github.com/belfry-scheduler/belfry/internal/shell"
)

// programName is the argv[0] that makes a program a supervisor. Its one argument is the folder.
const programName = "belfry-supervisor"

// maxProcessors is enough to start commands as fast as a system can.
const maxProcessors = 4

// A supervisor takes over before main, so a program need not prepare for being
// run again, and pays for none of its own start-up.
func init() {
	if len(os.Args) == 2 && os.Args[0] == programName {
		// This goroutine is tied to one thread, which would have to be woken for each message.
		go func() { os.Exit(supervise(folder(os.Args[1]))) }()
		select {}
	}
}

func supervise(dir folder) (exitCode int) {
	// A service manager may signal all of a service. Ignoring the signals would pass that on to commands.
	signal.Notify(make(chan os.Signal, 1), disregardedSignals...)
	_ = os.WriteFile("/proc/self/comm", []byte(programName), 0) // or Linux shows "exe"
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxProcessors))
	reserveThreads()
	if err := serve(dir, pollable(os.Stdin), reportPipe()); err != nil {
		os.Stderr.WriteString(err.Error())
		return 1
	}
	return 0
}

// self returns a command that runs this program again, apart from any terminal.
func self(args ...string) *exec.Cmd {
	path := "/proc/self/exe" // this very version, whatever has been installed since
	_, err := os.Stat(path)
	if err != nil {
		path, err = os.Executable()
	}
	return &exec.Cmd{Path: path, Args: args, Err: err, SysProcAttr: shell.Detached()}
}
