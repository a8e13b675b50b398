// Chain times a flow that is one chain of commands, against a shell script of the
// same commands. It builds belfry, and runs it with its default settings. Each side
// is timed in two ways: with a shell for each command, as cron starts one, and without.
//
//	go run -C bench ./chain
//	go run -C bench ./chain -command 'sleep 0.01'
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func main() {
	steps := flag.Int("steps", 500, "how many commands")
	rounds := flag.Int("rounds", 5, "how many runs a median is taken from")
	command := flag.String("command", "/bin/echo step", "the plain `words` of each step; a script would start no process for a builtin")
	flag.Parse()
	if flag.NArg() > 0 || strings.TrimSpace(*command) == "" || *steps < 1 || *rounds < 1 {
		log.Fatal("it takes only flags, needs a command, and -steps and -rounds must be above zero")
	}
	if err := run(strings.Fields(*command), *steps, *rounds); err != nil {
		log.Fatal(err)
	}
}

// A way is one way to start a command, in a script and in a job file.
type way struct {
	name, inScript, inJob string
	script, flow          []time.Duration
}

func ways(words []string) []*way {
	line := strings.Join(words, " ")
	array, _ := json.Marshal(words) // which is TOML too
	return []*way{
		{name: "shell", inScript: "/bin/sh -c '" + line + "'", inJob: strconv.Quote(line)},
		{name: "direct", inScript: line, inJob: string(array)},
	}
}

func run(words []string, steps, rounds int) error {
	dir, err := os.MkdirTemp("", "chain")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	all := ways(words)
	binary, jobs := filepath.Join(dir, "belfry"), filepath.Join(dir, "jobs.toml")
	err = errors.Join(
		os.WriteFile(jobs, jobFile(all, steps), 0o600),
		os.Setenv("BELFRY_STATE", filepath.Join(dir, "state")),
		execute("go", "build", "-C", "..", "-o", binary),
	)
	if err != nil {
		return err
	}
	stop, err := serve(binary, jobs)
	if err != nil {
		return err
	}
	defer stop()

	for range rounds { // by turns, so that all meet the same load
		for _, w := range all {
			script := filepath.Join(dir, "chain.sh")
			err := errors.Join(
				os.WriteFile(script, []byte("set -e\n"+strings.Repeat(w.inScript+"\n", steps)), 0o600),
				measure(&w.script, "sh", script),
				measure(&w.flow, binary, "run", w.name+"0", "--wait"),
			)
			if err != nil {
				return err
			}
		}
	}
	if err := checkHistory(binary, len(all)*steps*rounds); err != nil {
		return err
	}
	for _, w := range all {
		script, flow := median(w.script), median(w.flow)
		fmt.Printf("%d × %s: script %v, belfry %v, ratio %.2f\n", steps, w.inScript, script, flow, float64(flow)/float64(script))
	}
	return nil
}

func jobFile(all []*way, steps int) (text []byte) {
	for _, w := range all {
		for i := range steps {
			text = fmt.Appendf(text, "[[job]]\nname = '%s%d'\nrun = %s\n", w.name, i, w.inJob)
			if i > 0 {
				text = fmt.Appendf(text, "after = '%s%d'\n", w.name, i-1)
			}
		}
	}
	return text
}

// serve returns once the scheduler fires.
func serve(binary, jobs string) (stop func(), _ error) {
	daemon := exec.Command(binary, "serve", "-f", jobs)
	if err := daemon.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = daemon.Process.Signal(os.Interrupt) // it may have exited
		_ = daemon.Wait()
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		status, _ := exec.Command(binary, "status", "--json").Output() // it fails until there is a state
		if strings.Contains(string(status), `"mode":"running"`) {
			return stop, nil
		}
	}
	stop()
	return nil, errors.New("the scheduler did not start")
}

// checkHistory fails unless the work was really done.
func checkHistory(binary string, want int) error {
	history, err := exec.Command(binary, "history", "--json", "--since", "1d").Output()
	if got := strings.Count(string(history), `"outcome":"ok"`); err == nil && got != want {
		return fmt.Errorf("%d of %d runs succeeded", got, want)
	}
	return err
}

func execute(program string, args ...string) error {
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func measure(times *[]time.Duration, program string, args ...string) error {
	began := time.Now()
	err := execute(program, args...)
	*times = append(*times, time.Since(began))
	return err
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond)
}
