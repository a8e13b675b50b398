package cli

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// A quiet run is polled less and less often, between these two intervals.
const (
	fastestPoll = 2 * time.Millisecond
	slowestPoll = 100 * time.Millisecond
)

// copyOutput prints what a run has written or, with follow, all that it writes
// until it ends. It returns how far it got.
func (a *app) copyOutput(ctx context.Context, s session, id job.RunID, follow bool) (offset int64, _ error) {
	sink := outputSink{out: a.out, run: id, json: a.json}
	defer func() {
		if sink.close(); sink.dropped > 0 && !a.out.terminal {
			a.say("warning: this is not all of run %d's output: %s were dropped where a line says so.", id, human.Bytes(sink.dropped))
		}
	}()
	for wait := fastestPoll; ; {
		chunk, err := s.Output(ctx, id, offset)
		if err != nil {
			return offset, err
		}
		if err := sink.write(chunk); err != nil {
			return offset, err
		}
		quiet := chunk.Next == offset
		// A run that writes fast is never quiet, but its tail comes in one chunk.
		if offset = chunk.Next; chunk.Done || !follow && (quiet || offset > job.OutputHead) {
			return offset, nil
		}
		if !quiet {
			wait = fastestPoll
			continue
		}
		if wait == slowestPoll {
			if err := s.stillLive(ctx); err != nil {
				return offset, fmt.Errorf("run %d has not ended: %w", id, err)
			}
		}
		select {
		case <-time.After(wait):
			wait = min(2*wait, slowestPoll)
		case <-ctx.Done():
			return offset, ctx.Err()
		}
	}
}

// An outputSink prints a run's output: byte for byte, or as harmless text on a terminal.
type outputSink struct {
	out  *printer
	run  job.RunID
	json bool

	held    []byte // the start of a character or of a line break that the next chunk ends
	midLine bool
	dropped int64
}

type chunkJSON struct {
	Run     job.RunID `json:"run"`
	Skipped int64     `json:"skipped"` // bytes dropped just before Output
	Output  string    `json:"output"`
}

func (o *outputSink) write(chunk job.Chunk) error {
	data := chunk.Data
	o.dropped += chunk.Skipped
	if o.json || o.out.terminal {
		if chunk.Skipped == 0 {
			data = append(o.held, data...)
		}
		data, o.held = splitUnfinished(data)
	}
	if err := o.print(chunk.Skipped, data); err != nil {
		return err
	}
	return o.out.Flush()
}

func (o *outputSink) print(skipped int64, data []byte) error {
	if o.json {
		if skipped == 0 && len(data) == 0 {
			return nil
		}
		return o.out.object(chunkJSON{o.run, skipped, string(data)})
	}
	if skipped > 0 {
		o.endLine()
		o.out.line("[… %s of output dropped here …]", human.Bytes(skipped))
	}
	text := string(data)
	if o.out.terminal {
		text = harmless(text)
	}
	if text != "" {
		o.out.raw(text)
		o.midLine = !strings.HasSuffix(text, "\n")
	}
	return nil
}

func (o *outputSink) endLine() {
	if o.midLine {
		o.out.raw("\n")
	}
	o.midLine = false
}

func (o *outputSink) close() {
	_ = o.print(0, o.held) // the printer's error is sticky
	if o.out.terminal {
		o.endLine()
	}
}

// splitUnfinished cuts off a last carriage return or incomplete character.
func splitUnfinished(data []byte) (whole, rest []byte) {
	end := len(bytes.TrimSuffix(data, []byte("\r")))
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) {
			if !utf8.FullRune(data[i:]) {
				end = i
			}
			break
		}
	}
	return data[:end], bytes.Clone(data[end:])
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// harmless keeps text's lines and tabs, and nothing else that a terminal would act on.
func harmless(text string) string {
	lines := strings.Split(lineBreaks.Replace(text), "\n")
	for i, line := range lines {
		fields := strings.Split(ansi.Strip(strings.ToValidUTF8(line, "\uFFFD")), "\t")
		for j := range fields {
			fields[j] = human.Clean(fields[j])
		}
		lines[i] = strings.Join(fields, "\t")
	}
	return strings.Join(lines, "\n")
}
