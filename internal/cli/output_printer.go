package cli

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/printable"
)

// An outputPrinter prints a run's output: byte for byte, or as harmless text on a terminal.
type outputPrinter struct {
	out  *printer
	run  job.RunID
	json bool

	held    []byte // see splitUnfinished
	dropped int64
}

type chunkJSON struct {
	Run     job.RunID `json:"run"`
	Skipped int64     `json:"skipped"` // bytes dropped just before Output
	Output  string    `json:"output"`
}

func (o *outputPrinter) write(chunk job.Chunk) error {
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

func (o *outputPrinter) print(skipped int64, data []byte) error {
	if o.json {
		if skipped == 0 && len(data) == 0 {
			return nil
		}
		return o.out.object(chunkJSON{o.run, skipped, string(data)})
	}
	if skipped > 0 {
		o.endLine()
		o.out.line("[… %s of output dropped here …]", humanize.IBytes(uint64(skipped)))
	}
	text := string(data)
	if o.out.terminal {
		text = plainText(text)
	}
	if text != "" {
		o.out.raw(text)
		o.out.midLine = !strings.HasSuffix(text, "\n")
	}
	return nil
}

func (o *outputPrinter) endLine() {
	if o.out.midLine {
		o.out.raw("\n")
	}
	o.out.midLine = false
}

func (o *outputPrinter) close() {
	_ = o.print(0, o.held) // the next Flush reports a failure
	if o.out.terminal {
		o.endLine()
	}
}

// splitUnfinished splits off what the next chunk may complete: part of a
// character, or the carriage return of a CRLF.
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

// plainText keeps text's lines and tabs, and nothing else that a terminal would act on.
func plainText(text string) string {
	lines := strings.Split(lineBreaks.Replace(text), "\n")
	for i, line := range lines {
		line = ansi.Strip(strings.ToValidUTF8(line, "\uFFFD"))
		fields := strings.Split(line, "\t")
		for j := range fields {
			fields[j] = printable.Line(fields[j])
		}
		lines[i] = strings.Join(fields, "\t")
	}
	return strings.Join(lines, "\n")
}
