package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
)

// A binding is a key, what it does, and all that is said of it.
type binding struct {
	key.Binding // its Help is for the footer
	section     string
	about       string // for help and the manual; if empty, that of the binding before covers it
	changes     bool   // it changes the scheduler, so a read-only console refuses it
	do          func(*console)
}

// keyNames writes keys as people do.
var keyNames = strings.NewReplacer("pgup", "pgup", "pgdown", "pgdn", "up", "↑", "down", "↓", "left", "←", "right", "→")

// look binds keys, named as Bubble Tea names them, to something that leaves the scheduler alone.
func look(keys, about string, do func(*console)) binding {
	return binding{Binding: key.NewBinding(key.WithKeys(strings.Fields(keys)...)), about: about, do: do}
}

// change is look for something that changes the scheduler.
func change(keys, about string, do func(*console)) binding {
	b := look(keys, about, do)
	b.changes = true
	return b
}

// hint gives the binding a name for the footer.
func (b binding) hint(name string) binding {
	b.SetHelp(keyNames.Replace(b.Keys()[0]), name)
	return b
}

// A keyTable is the keys of a page. It drives dispatch, the footer, help and the manual.
type keyTable []binding

// section puts bindings under one heading of the help.
func section(title string, bindings ...binding) keyTable {
	for i := range bindings {
		bindings[i].section = title
	}
	return bindings
}

// keysOf returns all the keys of a page: its own, then the common ones that it
// leaves free. Those that the options forbid are disabled.
func keysOf(p page, opts Options) keyTable {
	table := p.keys()
	for _, b := range commonKeys() {
		if table.find(b.Keys()[0]) == nil {
			table = append(table, b)
		}
	}
	for i := range table {
		table[i].SetEnabled(!opts.ReadOnly || !table[i].changes)
	}
	return table
}

// find returns the binding of a key, enabled or not, or nil.
func (t keyTable) find(name string) *binding {
	for i := range t {
		if slices.Contains(t[i].Keys(), name) {
			return &t[i]
		}
	}
	return nil
}

// commonKeys work on every page.
func commonKeys() keyTable {
	moveBy := func(rows int) func(*console) {
		return func(c *console) { c.pages.top().move(c, rows) }
	}
	pageBy := func(pages int) func(*console) {
		return func(c *console) { c.pages.top().move(c, pages*c.pages.top().visibleRows()) }
	}
	return slices.Concat(
		section("Pause", resumeAllKey(), standbyKey()), // a banner offers these on any page
		section("Look",
			filterKey(askQueueFilter),
			look("!", "Faults and notices, in full", toggleAlarms),
		),
		section("Move",
			look("up k", "Up; down", moveBy(-1)),
			look("down j", "", moveBy(+1)),
			look("pgup", "A page up; down", pageBy(-1)),
			look("pgdown", "", pageBy(+1)),
			look("g home", "The top; the end", moveBy(toStart)),
			look("G end", "", moveBy(toEnd)),
			look("esc", "Back; clear a filter", (*console).back).hint("back"),
			look("?", "Help", toggleHelp).hint("help"),
			look("q", "Quit", quit).hint("quit"),
		),
	)
}

// triggerKeys are for pages whose subject is a trigger.
func triggerKeys() keyTable {
	return slices.Concat(
		section("Pause",
			change("p", "Pause the selection's group", onSubject(pauseGroup)).hint("pause"),
			change("r", "Resume that group", onSubject(resumeGroup)).hint("resume"),
			change("space", "Pause or resume the trigger", onSubject(togglePause)).hint("toggle"),
			change("z", "Pause it for a while", onSubject(pauseAWhile)),
			change("Z", "Pause it, and say why", onSubject(pauseWithReason)),
			change("P", "Pause everything", func(c *console) { pause(c, everything, 0, "") }),
			resumeAllKey(),
			standbyKey(),
			look("f", "Freeze the view; jobs go on", func(c *console) { c.poller.toggleFreeze() }).hint("freeze"),
		),
		section("Act",
			change("a", "Add a trigger", add).hint("add"),
			change("x", "Run the job now", onSubject(runNow)).hint("run now"),
			rerunKey(),
			change("b", "Backfill slots that are past", onSubject(backfill)).hint("backfill"),
			change("e", "Edit the trigger", onSubject(edit)).hint("edit"),
			change("d", "Delete the trigger", onSubject(remove)).hint("delete"),
			killKey(),
			change("s", "Skip the next fire", onSubject(skipNext)),
			change("c", "Clear an error", onSubject(clearError)),
		),
	)
}

// workerKeys are for pages that show the pool.
func workerKeys() keyTable {
	return section("Act",
		change("+", "Add a worker; remove one", resizeBy(+1)).hint("grow"),
		change("-", "", resizeBy(-1)).hint("shrink"),
		change("=", "Set the number of workers", askWorkers),
	)
}

func resumeAllKey() binding {
	return change("R", "Resume everything", func(c *console) { resume(c, everything) })
}

func standbyKey() binding { return change("S", "Start, or go to standby", toggleStandby) }

func killKey() binding {
	return change("K", "Kill the run; end a backfill", onSubject(kill)).hint("kill")
}

func filterKey(ask func(*console)) binding {
	return look("/", "Filter the queue or history", ask).hint("filter")
}

// onSubject makes a key act on what is selected as it is pressed.
func onSubject(do func(*console, subject)) func(*console) {
	return func(c *console) { do(c, c.pages.top().subject()) }
}
