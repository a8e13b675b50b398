package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"

	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// A printer writes results. After an error it writes no more, and Flush returns that error.
type printer struct {
	*bufio.Writer
	objects  *json.Encoder
	terminal bool
	colour   bool
	midLine  bool // a run's output has ended with no newline
}

func newPrinter(f *os.File) *printer {
	p := &printer{Writer: bufio.NewWriterSize(f, 64<<10), terminal: isTerminal(f)}
	p.colour = p.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	p.objects = json.NewEncoder(p)
	p.objects.SetEscapeHTML(false)
	return p
}

func isTerminal(f *os.File) bool { return term.IsTerminal(f.Fd()) }

// raw prints text as it is.
func (p *printer) raw(text string) { _, _ = p.WriteString(text) }

// displayable returns text as one line, with no secrets and no control characters.
func displayable(text string) string { return printable.Line(redact.Text(text)) }

// line prints one line, made [displayable].
func (p *printer) line(format string, args ...any) {
	p.raw(displayable(fmt.Sprintf(format, args...)) + "\n")
}

// object prints one line of JSON.
func (p *printer) object(v any) error { return p.objects.Encode(v) }

// result prints what a command did: the object for --json, or else the sentence.
func (a *app) result(object any, format string, args ...any) error {
	if a.json {
		return a.out.object(object)
	}
	a.out.line(format, args...)
	return nil
}

// report is like result, with the warning on standard error. If nothing changed,
// only --json prints a result.
func (a *app) report(object any, r wording.Report) error {
	if a.json || r.Done != "" {
		if err := a.result(object, "%s", r.Done); err != nil {
			return err
		}
	}
	if r.Warning != "" {
		a.say("%s", r.Warning)
	}
	return nil
}

// say writes one line to standard error, after the results so far.
func (a *app) say(format string, args ...any) {
	a.out.Flush()      // action reports a failure to write
	if a.out.midLine { // both may go to one place
		fmt.Fprintln(os.Stderr)
		a.out.midLine = false
	}
	fmt.Fprintln(os.Stderr, displayable(fmt.Sprintf(format, args...)))
}

// sayError prefixes only the first line, so that editors can follow a "file:line" on the others.
func (a *app) sayError(text string) {
	text = strings.ReplaceAll(text, "\nbelfry: ", "\n") // a restart quotes the new binary's error
	for line := range strings.SplitSeq("belfry: "+redact.Text(text), "\n") {
		a.say("%s", line)
	}
}

// clockAt writes times on this machine's clock, with their dates.
func clockAt(now time.Time) wording.Clock {
	return wording.Clock{Now: now, Zone: time.Local, Dated: true}
}
