package tomlfile

import (
	"strings"

	"github.com/belfry-scheduler/belfry/internal/jobfile/tomltree"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

var (
	// variable is what a shell or a template would replace. A lone $ within a word, as in a password, is not.
	variable     = lazy.Regexp(`\$\{.+\}|\$\(.+\)|(^|[\s:/=])\$[A-Z_][A-Z0-9_]+\b`)
	onlyVariable = lazy.Regexp(`^\s*"?\$(\w+|\{[^}]+\}+)"?\s*$`)
)

const referToIt = `write { env = "NAME" } to take the whole value from the scheduler's environment`

// warn adds the warnings for keys that do not do what they seem to, within a table at any depth.
func (r *reader) warn(table *tomltree.Node) {
	for _, key := range table.Children {
		for _, n := range key.Items() {
			switch {
			case n.Kind == tomltree.Table:
				r.warn(n)
			case n.Key == "queue" && (table.Key == "job" || table.Key == "defaults"):
				r.warnOfQueue(n)
			case strings.Contains(n.Text, "$"):
				r.warnOfVariable(table, key, n)
			}
		}
	}
}

func (r *reader) warnOfQueue(n *tomltree.Node) {
	if !r.Options.Cluster && n.Text != "" && !r.queues[n.Text] {
		r.queues = with(r.queues, n.Text, true)
		r.Warnf(n.Line, "queue picks a cluster's nodes, and has no effect on one machine; to have jobs take turns, write lock = %q", n.Text)
	}
}

// warnOfVariable is for text n, under a key of a table. No warning quotes it.
func (r *reader) warnOfVariable(table, key, n *tomltree.Node) {
	hasVariable, isVariable := variable().MatchString(n.Text), onlyVariable().MatchString(n.Text)
	warnIf := func(suspect bool, advice string) {
		if suspect {
			r.Warnf(n.Line, "%s: no variable is expanded here; %s", n.Key, advice)
		}
	}
	switch {
	case table.Key == "env", table.Key == "headers":
		warnIf(hasVariable, referToIt)
	case table.Key == "data":
		warnIf(hasVariable, "put it in env, and "+referToIt)
	case n.Key == "url", n.Key == "http", n.Key == "ping", n.Key == "notify" && isURL(n.Text):
		warnIf(hasVariable, referToIt)
	case n.Key == "notify" && isVariable:
		r.Warnf(n.Line, `notify: this is run as a command; to post to the URL in a variable, write { env = "NAME" }`)
	case n.Key == "dir", n.Key == "env_file", n.Key == "file":
		warnIf(hasVariable, "~/ stands for the user's home")
	case n.Key == "run" && key.Kind == tomltree.Array:
		warnIf(isVariable, "an array is run with no shell, so write the command as one line")
	case n.Key == "body" && table.Key == "http":
		warnIf(hasVariable, "the body is sent as it is")
	}
}
