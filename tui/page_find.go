package tui

import (
	"context"
	"errors"
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// findPage lists the lines that hold a text, in the output of many runs. It
// searches further back as far as it is scrolled.
type findPage struct {
	search  core.Search // Runs.Before is where to go on
	pattern *regexp.Regexp
	hits    list.List[core.Hit, hitID]

	searched, partial int
	done              bool
	err               error
	cancel            context.CancelFunc // set while a page of hits is being read
}

type hitID struct {
	run    job.RunID
	offset int64
}

func findKey() binding { return look("F", "Find text in many runs' output", askToFind).hint("find") }

// askToFind searches the runs that the top page is about.
func askToFind(c *console) {
	runs := journal.Query{}
	if p, ok := c.pages.top().(runScoper); ok {
		runs = p.runScope()
	}
	p := openPrompt(c, "Find in output"+prefixed(" of ", wording.Query(runs))+": ", "")
	p.accept = func(text string) error {
		if text == "" {
			return errors.New("type the text to find")
		}
		if _, again := c.pages.top().(*findPage); again {
			c.closePage()
		}
		page := &findPage{
			search: core.Search{Runs: runs, Text: text, IgnoreCase: true}, pattern: literal(text),
			hits: list.New(func(h core.Hit) hitID { return hitID{h.Run, h.Offset} }),
		}
		c.open(page)
		try(c, page.nextRead(c), page.add)
		return nil
	}
}

func (p *findPage) runScope() journal.Query {
	runs := p.search.Runs
	runs.Before = 0
	return runs
}

func (p *findPage) keys() keyTable {
	return slices.Concat(
		section("Act", rerunKey()),
		section("Look", gridKey(), findKey()),
		section("Find",
			look("enter l", "The output, at that line", p.openHit).hint("output"),
			look("/", "Find other text", askToFind).hint("find"),
		),
	)
}

func (p *findPage) hints() hints     { return hints{always: "enter / X v esc ?"} }
func (p *findPage) visibleRows() int { return p.hits.Height() }

func (p *findPage) move(c *console, rows int) {
	moveSelection(&p.hits, rows)
	p.searchOn(c)
}

func (p *findPage) click(c *console, at image.Point) {
	below := at.Y - 2 - p.hits.Row()
	if isRowVisible(&p.hits, below) {
		p.move(c, below)
	}
}

func (p *findPage) close() {
	if p.cancel != nil {
		p.cancel()
	}
}

func (p *findPage) subject() subject {
	hit := p.hits.Selected()
	if hit == nil {
		return subject{}
	}
	return subject{key: hit.Job, job: hit.Job, run: hit.Run, group: job.Target{Group: hit.Job.Group()}}
}

func (p *findPage) openHit(c *console) {
	hit := p.hits.Selected()
	if hit == nil {
		askToSelect(c, "a line")
		return
	}
	earlier := 0
	for _, other := range p.hits.Items()[:p.hits.Cursor()] {
		if other.Run == hit.Run {
			earlier++
		}
	}
	o := &output{id: hit.Run, wrap: true, firstMatch: earlier + 1}
	o.setSearch(p.search.Text)
	c.open(o)
}

func (p *findPage) query(c *console) query {
	return query{apply: func(core.Snapshot) { p.searchOn(c) }}
}

// searchOn reads more hits, unless there are enough below the selection.
func (p *findPage) searchOn(c *console) {
	enough := p.hits.Total() > p.hits.Cursor()+2*p.hits.Height()
	if enough || p.done || p.cancel != nil || c.calling {
		return
	}
	p.cancel = background(&c.tasks, p.nextRead(c), func(found core.Found, err error) {
		p.add(found, err)
		p.searchOn(c)
	})
}

func (p *findPage) nextRead(c *console) func(context.Context) (core.Found, error) {
	search := p.search
	return func(ctx context.Context) (core.Found, error) { return c.control.Search(ctx, search) }
}

func (p *findPage) add(found core.Found, err error) {
	p.cancel, p.err, p.done = nil, err, err != nil || found.Before == 0
	p.search.Runs.Before = found.Before
	p.searched += found.Searched
	p.partial += found.Partial
	hits := append(p.hits.Items(), found.Hits...)
	p.hits.Load(hits, 0, len(hits))
}

func (p *findPage) view(f *frame, size ui.Size) string {
	inside := size.Inside()
	p.hits.SetHeight(inside.Height - 1)
	box := ui.Box{
		Focused: true, Title: "Find", Caption: ui.Tags(ui.Accent, p.search.Text, wording.Query(p.search.Runs)),
		Note: p.note(), Count: position(p.hits.Cursor(), p.hits.Total(), p.hits.Height()),
	}
	switch {
	case p.hits.Total() > 0:
		box.Rows = p.rows(f, inside.Width)
		box.Selected, box.Pointer = 1+p.hits.Row(), ui.Highlight
	case !p.done:
		box.Rows = f.Centre(inside, ui.Dim.Line("Searching…"))
	case p.err == nil:
		box.Rows = f.Centre(inside, ui.Dim.Line("No output that is kept has it."))
	}
	return f.Box(box, size)
}

func (p *findPage) note() ui.Line {
	if p.err != nil {
		return ui.Bad.Line(redact.Text(p.err.Error()))
	}
	text := plural.Count(p.hits.Total(), "line") + " in " + plural.Count(p.searched, "run") + " searched"
	if !p.done {
		text += " so far"
	}
	line := ui.Dim.Line(text)
	if p.partial > 0 {
		line = line.Tag(ui.Warn.Text(digits(p.partial) + " not kept whole"))
	}
	return line
}

func (p *findPage) rows(f *frame, width int) []ui.Line {
	const jobColumn, lineColumn = 1, 3
	timeWidth, jobWidth := 8, 3
	for _, hit := range p.hits.Visible() {
		timeWidth = max(timeWidth, len(f.clock.Time(hit.Started)))
		jobWidth = max(jobWidth, f.Width(ui.Plain.Text(wording.Key(hit.Job))))
	}
	table := f.Table(width, []ui.Column{
		{Title: "started", Width: timeWidth, From: 50},
		{Title: "job", Width: min(jobWidth, width/4)},
		{Title: "run", Width: 7, From: 90, Right: true},
		{Title: "line", Width: 10, Grow: 1},
	})
	rows := []ui.Line{table.Titles()}
	for _, hit := range p.hits.Visible() {
		rows = append(rows, table.Row([]ui.Line{
			ui.Dim.Line(f.clock.Time(hit.Started)),
			keyLine(f, hit.Job, ui.Plain, table.Width(jobColumn)),
			ui.Dim.Line(strconv.FormatInt(int64(hit.Run), 10)),
			highlight(p.excerpt(hit.Line, table.Width(lineColumn)), p.pattern),
		}))
	}
	return rows
}

// excerpt returns a line as plain text, from far enough along for its match to show in a width.
func (p *findPage) excerpt(line string, width int) string {
	line = strings.TrimSpace(strings.ReplaceAll(ansi.Strip(line), "\t", " "))
	match := p.pattern.FindStringIndex(line)
	if match == nil || ansi.StringWidth(line[:match[1]]) < width {
		return line
	}
	return ansi.TruncateLeft(line, ansi.StringWidth(line[:match[0]])-width/3, "…")
}
