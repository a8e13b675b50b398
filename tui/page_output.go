package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/transcript"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

const (
	// chunksPerQuery is enough for a run's head, its tail and its end.
	chunksPerQuery = 3
	panColumns     = 16
)

// output is the page of what one run wrote. It is no Bubbles viewport, which
// wraps all of its text for every frame.
type output struct {
	id   job.RunID
	run  *job.Run
	text transcript.Transcript
	next int64 // the offset to read from
	done bool

	follow, wrap bool
	// The first row in view, as a line and a row of that line, which outlasts rewrapping.
	topLine, topRowOfLine int
	left, height          int

	search  string
	pattern *regexp.Regexp // nil if there is no search
	matches []int          // line numbers
	match   int            // the line of the current one
	// firstMatch, counted from 1, is the match to reveal once there are that many.
	firstMatch int
}

func newOutput(id job.RunID) *output { return &output{id: id, follow: true, wrap: true} }

func outputKey() binding {
	return look("l", "Output of its latest run", onSubject(showOutput)).hint("output")
}

// showOutput opens the output of the subject's run, or else of its job's latest.
func showOutput(c *console, s subject) {
	open := func(id job.RunID) { c.open(newOutput(id)) }
	if s.run != 0 {
		open(s.run)
		return
	}
	if s.job == "" {
		askToSelect(c, "a trigger or a run")
		return
	}
	if !s.slot.IsZero() {
		sayNoRun(c, s)
		return
	}
	started := journal.Query{Job: s.job, Outcomes: job.StartedOutcomes()}
	latest := func(ctx context.Context) (*job.Run, error) { return lookup.Newest(ctx, c.control, started) }
	call(c, latest, func(run *job.Run) {
		if run == nil {
			sayNoRun(c, s)
			return
		}
		open(run.ID)
	})
}

func (o *output) keys() keyTable {
	return slices.Concat(
		section("Act", rerunKey(), killKey()),
		section("Look", gridKey(), findKey()),
		section("Output",
			look("/", "Search", o.askSearch).hint("search"),
			look("n", "Next match; previous", func(c *console) { o.nextMatch(c, +1) }).hint("next"),
			look("N", "", func(c *console) { o.nextMatch(c, -1) }),
			look("f", "Follow the end, or stop", o.toggleFollow).hint("follow"),
			look("w", "Wrap long lines, or cut them", o.toggleWrap).hint("wrap"),
			look("left", "Scroll sideways", func(c *console) { o.pan(c, -panColumns) }),
			look("right", "", func(c *console) { o.pan(c, +panColumns) }),
		),
	)
}

func (o *output) hints() hints     { return hints{always: "X / n f w v esc ?", ifRoom: "F"} }
func (o *output) visibleRows() int { return o.height }

func (o *output) subject() subject {
	if o.run == nil {
		return subject{}
	}
	return runSubject(o.run)
}

func (o *output) runScope() journal.Query { return journal.Query{Job: o.subject().job} }

func (o *output) query(*console) query {
	var (
		id, offset, done = o.id, o.next, o.done
		run              = o.run
		chunks           []job.Chunk
	)
	more := func(ctx context.Context, viewer core.Viewer, _ *core.Snapshot) (err error) {
		if !done {
			chunks, err = readChunks(ctx, viewer, id, offset)
		}
		if err == nil && (run == nil || run.Outcome == job.Running) {
			run, err = lookup.Newest(ctx, viewer, journal.Query{ID: id})
		}
		return err
	}
	return query{more: more, apply: func(core.Snapshot) {
		o.run = cmp.Or(run, o.run)
		for _, chunk := range chunks {
			if chunk.Skipped > 0 {
				o.text.Note("… " + humanize.IBytes(uint64(chunk.Skipped)) + " not kept …")
			}
			o.text.Add(chunk.Data)
			o.next, o.done = chunk.Next, chunk.Done
		}
		if o.next != offset {
			o.findMatches()
		}
		if o.firstMatch > 0 && len(o.matches) > 0 && (o.done || len(o.matches) >= o.firstMatch) {
			o.reveal(o.matches[min(o.firstMatch, len(o.matches))-1])
			o.firstMatch = 0
		}
	}}
}

// readChunks reads what a run has written from an offset on.
func readChunks(ctx context.Context, viewer core.Viewer, id job.RunID, offset int64) ([]job.Chunk, error) {
	var chunks []job.Chunk
	for range chunksPerQuery {
		chunk, err := viewer.Output(ctx, id, offset)
		if errors.Is(err, core.ErrNoRun) {
			chunk, err = job.Chunk{Next: offset, Done: true}, nil
		}
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
		if chunk.Done || len(chunk.Data) == 0 {
			break
		}
		offset = chunk.Next
	}
	return chunks, nil
}

// top returns the first row in view.
func (o *output) top() int {
	last := max(0, o.text.Len()-o.height)
	if o.follow {
		return last
	}
	return min(o.text.RowOf(o.topLine)+o.topRowOfLine, last)
}

func (o *output) scrollTo(row int) {
	if o.text.Len() == 0 {
		return
	}
	row = max(0, min(row, o.text.Len()-1))
	o.topLine = o.text.Row(row).Line
	o.topRowOfLine = row - o.text.RowOf(o.topLine)
}

func (o *output) move(_ *console, rows int) {
	row := o.top() + max(-o.text.Len(), min(rows, o.text.Len()))
	o.scrollTo(row)
	o.follow = rows > 0 && row >= o.text.Len()-o.height
}

func (o *output) pan(c *console, columns int) {
	if o.wrap {
		c.footer.warn("Lines are wrapped, so nothing lies to the side. w cuts them.")
		return
	}
	o.left = max(0, o.left+columns)
}

func (o *output) toggleFollow(*console) {
	o.scrollTo(o.top())
	o.follow = !o.follow
}

func (o *output) toggleWrap(*console) {
	o.wrap = !o.wrap
	o.left, o.topRowOfLine = 0, 0
}

// back ends a search, if there is one.
func (o *output) back() bool {
	searching := o.search != ""
	o.setSearch("")
	return searching
}

func (o *output) askSearch(c *console) {
	p := openPrompt(c, "/", "")
	p.changed = func(text string) {
		o.setSearch(text)
		if len(o.matches) > 0 {
			o.reveal(o.matches[0])
		}
	}
}

func (o *output) setSearch(text string) {
	o.search, o.pattern, o.match = text, nil, -1
	if text != "" {
		o.pattern = literal(text)
	}
	o.findMatches()
}

// literal returns a pattern for a text in any letter case, or nil if that is too long to match.
func literal(text string) *regexp.Regexp {
	pattern, _ := regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	return pattern
}

func (o *output) findMatches() {
	o.matches = nil
	if o.pattern != nil {
		o.matches = o.text.Search(o.pattern.MatchString)
	}
}

// nextMatch goes to the next match in a direction, round the ends.
func (o *output) nextMatch(c *console, direction int) {
	if len(o.matches) == 0 {
		c.footer.warn("Nothing matches. / searches.")
		return
	}
	i, found := slices.BinarySearch(o.matches, o.match)
	if found || direction < 0 {
		i += direction
	}
	o.reveal(o.matches[(i+len(o.matches))%len(o.matches)])
}

func (o *output) reveal(line int) {
	o.match, o.follow = line, false
	o.scrollTo(o.text.RowOf(line) - o.height/3)
}

func (o *output) view(f *frame, size ui.Size) string {
	live := o.follow && !o.done
	f.animated = f.animated || live // no event announces output

	box := ui.Box{Focused: true, Title: "Output", Caption: ui.Plain.Line(fmt.Sprint("run ", o.id))}
	run := o.run
	if run != nil {
		box.Caption = ui.Tags(ui.Plain, wording.Key(run.Job), runLabel(f, run), f.clock.Time(run.Started), took(f, run))
		box.Caption = box.Caption.Tag(outcomeLine(run.Outcome)...)
		box.Note = ui.Tags(markOf(run.Outcome).Style, wording.RunNote(run))
	}
	if o.search != "" {
		box.Note = ui.Tags(ui.Accent, "/"+o.search, plural.Count(len(o.matches), "matching line"))
	}
	if live {
		box.Count = ui.Dim.Line("following")
	}
	box.Count = box.Count.Tag(ui.Dim.Text(plural.Count(o.text.Lines(), "line")))
	box.Rows = o.rows(f, size.Inside())
	return f.Box(box, size)
}

// rows returns the text that is in view, after its line numbers.
func (o *output) rows(f *frame, inside ui.Size) []ui.Line {
	numberWidth := len(strconv.Itoa(o.text.Lines()))
	o.height = max(1, inside.Height)
	wrapAt := 0
	if o.wrap {
		wrapAt = max(2, inside.Width-numberWidth-1)
	}
	o.text.Wrap(wrapAt)
	if o.text.Len() == 0 && o.done {
		return f.Centre(inside, o.whyEmpty(f, inside.Width)...)
	}

	top := o.top()
	rows := make([]ui.Line, min(o.height, o.text.Len()-top))
	for y := range rows {
		row := o.text.Row(top + y)
		number, style := "", ui.Faint
		if y == 0 || o.text.Row(top+y-1).Line != row.Line {
			number = strconv.Itoa(row.Line + 1)
		}
		if row.Line == o.match && o.pattern != nil {
			style = ui.Warn | ui.Bold
		}
		rows[y] = append(style.Line(fmt.Sprintf("%*s ", numberWidth, number)), o.highlighted(row, inside.Width)...)
	}
	return rows
}

// tail returns the last rows, for a page that previews the output.
func (o *output) tail(f *frame, room ui.Size) []ui.Line {
	f.animated = f.animated || !o.done
	if o.text.Len() == 0 && o.done {
		return []ui.Line{ui.Dim.Line("  " + printedNothing)}
	}
	return o.rows(f, room)
}

const printedNothing = "It printed nothing."

// whyEmpty also gives in full the reason of a run that went wrong: of one that could not start, it is all there is.
func (o *output) whyEmpty(f *frame, width int) []ui.Line {
	if o.run == nil {
		return []ui.Line{ui.Dim.Line("It is no longer in history.")}
	}
	lines := []ui.Line{ui.Dim.Line(printedNothing), nil}
	if !o.run.Outcome.Started() {
		lines[0] = ui.Dim.Line("It did not run.")
	}
	return append(lines, markOf(o.run.Outcome).Style.Lines(f.Wrap(wording.RunReason(o.run), width))...)
}

// highlighted returns the part of a row that is in view, with what matches the search marked.
func (o *output) highlighted(row transcript.Row, width int) ui.Line {
	if row.Note {
		return ui.Warn.Line(row.Text)
	}
	text := row.Text
	if !o.wrap {
		text = ansi.Cut(text, o.left, o.left+width)
	}
	return highlight(text, o.pattern)
}

// highlight marks what matches a pattern, which may be nil.
func highlight(text string, pattern *regexp.Regexp) ui.Line {
	var line ui.Line
	end := 0
	if pattern != nil {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			line = append(line, ui.Plain.Text(text[end:match[0]]), (ui.Warn | ui.Badge).Text(text[match[0]:match[1]]))
			end = match[1]
		}
	}
	return append(line, ui.Plain.Text(text[end:]))
}
