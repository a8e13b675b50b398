package contender

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed Driver.java
var driverSource []byte

// The jars of Debian's libquartz2-java, libslf4j-java, libhikaricp-java and libpostgresql-jdbc-java.
var jars = []string{
	"/usr/share/java/quartz2.jar", "/usr/share/java/slf4j-api.jar", "/usr/share/java/slf4j-nop.jar",
	"/usr/share/java/HikariCP.jar", "/usr/share/java/postgresql.jar",
}

// quartzWorkers is the size of its pool, and of its batches, in memory.
const quartzWorkers = 50

func classPath(classes string) string {
	return strings.Join(append([]string{classes}, jars...), string(os.PathListSeparator))
}

// CompileQuartz builds the program that drives Quartz into a folder, or says
// what is missing.
func CompileQuartz(ctx context.Context, classes string) error {
	for _, jar := range jars {
		if _, err := os.Stat(jar); err != nil {
			return fmt.Errorf("no %s", jar)
		}
	}
	source := filepath.Join(classes, "Driver.java")
	if err := os.WriteFile(source, driverSource, 0o600); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "javac", "-cp", classPath(classes), source).CombinedOutput(); err != nil {
		return errors.New(strings.TrimSpace(fmt.Sprintf("%v\n%s", err, out)))
	}
	return nil
}

// A jvm runs Driver.java, until this process ends and so closes its input.
type jvm struct {
	requests *bufio.Writer
	replies  *bufio.Reader
}

// One JVM serves all the schedulers of a process, so that a rehearsal warms it.
var (
	sharedJVM *jvm
	errJVM    error
	jvmOnce   sync.Once
)

func startJVM(classes string) (*jvm, error) {
	cmd := exec.Command("java", "-XX:+UseParallelGC", "-Xms2g", "-Duser.timezone=UTC", "-cp", classPath(classes), "Driver")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &jvm{bufio.NewWriter(in), bufio.NewReader(out)}, cmd.Start()
}

// call sends a line of words, and returns the numbers in the reply, which has at least one.
func (j *jvm) call(words ...any) ([]int64, error) {
	fmt.Fprintln(j.requests, words...)
	if err := j.requests.Flush(); err != nil {
		return nil, err
	}
	line, err := j.replies.ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the JVM ended during %v", words[0])
	}
	if err != nil {
		return nil, err
	}
	var numbers []int64
	for word := range strings.FieldsSeq(line) {
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func ask[T ~int | ~int64](j *jvm, words ...any) (T, error) {
	numbers, err := j.call(words...)
	if err != nil {
		return 0, err
	}
	return T(numbers[0]), nil
}

func (j *jvm) tell(words ...any) error {
	_, err := j.call(words...)
	return err
}

// quartz passes each call to the JVM, which times it.
type quartz struct {
	*jvm
	setup    Setup
	env      Environment
	database *database
}

func newQuartz(setup Setup, env Environment) (Scheduler, error) {
	if jvmOnce.Do(func() { sharedJVM, errJVM = startJVM(env.Classes) }); errJVM != nil {
		return nil, errJVM
	}
	q := &quartz{jvm: sharedJVM, setup: setup, env: env}
	for _, j := range setup.Jobs {
		fmt.Fprintln(q.requests, "job", j.Key, j.Due.UnixMilli(), j.Every.Milliseconds(), j.Cron)
	}
	return q, q.tell("prepare")
}

func (q *quartz) Open() (err error) {
	if q.setup.Store == Memory {
		return q.tell("open", 1, quartzWorkers)
	}
	if q.database, err = createDatabase(q.env.Postgres, q.setup.SyncDelay); err != nil {
		return err
	}
	nodes := 1
	if q.setup.Store == Cluster {
		nodes = clusterNodes
	}
	address := q.database.url
	password, _ := address.User.Password()
	jdbc := url.URL{Scheme: "jdbc:postgresql", Host: address.Host, Path: address.Path, RawQuery: address.RawQuery}
	return q.tell("open", nodes, storedWorkers, jdbc.String(), address.User.Username(), password)
}

func (q *quartz) Add(from, to int) (time.Duration, error) {
	return ask[time.Duration](q.jvm, "add", from, to)
}

func (q *quartz) Start() error { return q.tell("start") }

func (q *quartz) SetPaused(group string, paused bool) (time.Duration, error) {
	return ask[time.Duration](q.jvm, "pause", group, paused)
}

func (q *quartz) Remove(jobs []int) (time.Duration, error) {
	return ask[time.Duration](q.jvm, "remove", strings.Trim(fmt.Sprint(jobs), "[]"))
}

func (q *quartz) List(offset, limit int) (rows []Row, took time.Duration, err error) {
	n, err := q.call("list", offset, limit)
	if err != nil {
		return nil, 0, err
	}
	for i := 1; i < len(n); i += 3 {
		rows = append(rows, Row{int(n[i]), time.UnixMilli(n[i+1]), n[i+2] == 1})
	}
	return rows, time.Duration(n[0]), nil
}

func (q *quartz) Count() (int, error)         { return ask[int](q.jvm, "count") }
func (q *quartz) Heap() (int64, error)        { return ask[int64](q.jvm, "heap") }
func (q *quartz) CPU() (time.Duration, error) { return ask[time.Duration](q.jvm, "cpu") }

func (q *quartz) Await(before, deadline time.Time) (tallies []Tally, err error) {
	n, err := q.call("await", before.UnixMilli(), deadline.UnixMilli())
	for i := 0; i < len(n); i += 2 {
		tallies = append(tallies, Tally{int(n[i]), time.Unix(0, n[i+1])})
	}
	return tallies, err
}

func (q *quartz) Close() error { return errors.Join(q.tell("close"), q.database.drop()) }
