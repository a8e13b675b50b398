package tomlfile

import (
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/alert"
	"github.com/belfry-scheduler/belfry/internal/jobfile/tomltree"
)

// alerts reads notify: a shell line, a URL, a table, or an array of those.
func (r *reader) alerts(notify *tomltree.Node) []job.Alert {
	var alerts []job.Alert
	for _, n := range notify.Items() {
		switch {
		case isSecret(n) && len(n.Children) == 1:
			alerts = append(alerts, job.Alert{SecretURL: r.secret(n)})
		case isSecret(n) && n.Child("run") == nil && n.Child("url") == nil:
			r.Errorf(n.Line, `notify: with other keys beside it, a secret is written url = { env = "NAME" }`)
		case n.Kind == tomltree.Table:
			alerts = append(alerts, r.alert(n))
		case n.Kind != tomltree.String || strings.TrimSpace(n.Text) == "":
			r.Errorf(n.Line, "notify must be a shell line, a URL, a table, or an array of those")
		case isURL(n.Text):
			alerts = append(alerts, job.Alert{URL: r.url(n)})
		default:
			command := &job.Command{Line: n.Text, Dir: r.Folder}
			r.checkCommand(command, n.Line)
			alerts = append(alerts, job.Alert{Command: command})
		}
	}
	return alerts
}

var parseTrouble = oneOf(job.OnFailed, job.OnTimeout, job.OnMissed, job.OnInterrupted, job.OnOverdue, job.OnFault, job.OnRecovered)

var alertKeys = []key[job.Alert]{
	keyFor("format", choice(oneOf(job.Formats()...)), func(a *job.Alert) *job.Format { return &a.Format }),
	keyFor("body", valueType[string]{section.text, (*printer).text}, func(a *job.Alert) *string { return &a.Body }),
	keyFor("output", numberFrom(0), func(a *job.Alert) *int { return &a.Output }),
}

func (r *reader) alert(table *tomltree.Node) job.Alert {
	mark := r.Mark()
	s := r.open(table, "notify")
	defer s.close()
	a := job.Alert{Command: s.command()}
	a.URL, a.SecretURL = r.address(s.get("url"))
	a.Headers, a.SecretHeaders = s.headers()
	for _, n := range s.get("on").Items() {
		if trouble, ok := parseValue(r, n, parseTrouble); ok {
			a.On = append(a.On, trouble)
		}
	}
	for _, key := range alertKeys {
		key.read(s, &a)
	}
	c := a.Command
	switch {
	case !r.NoErrorsSince(mark):
	case (c == nil) == (table.Child("url") == nil):
		s.reportMissing("either run or url")
	case c != nil && strings.TrimSpace(c.Line+strings.Join(c.Args, "")) == "":
		r.Errorf(s.lineOf("run"), "run is empty")
	case c != nil:
		s.reportUnused([]string{"headers", "format", "body"}, "url")
	case a.Format != "" && a.Body != "":
		r.Errorf(s.lineOf("body"), "body takes the place of format: give one of them")
	case a.Body != "":
		s.checkBody(&a)
	}
	if a.Output > job.MaxAlertOutput {
		r.Errorf(s.lineOf("output"), "output is at most %d lines", job.MaxAlertOutput)
	}
	return a
}

func (s section) checkBody(a *job.Alert) {
	if err := alert.CheckBody(a.Body, a.Headers); err != nil {
		s.Errorf(s.lineOf("body"), "%v", err)
	}
}

func (w writer) alert(a *job.Alert) {
	w.header("  ", "[[job.notify]]")
	w.run(a.Command)
	w.commandOptions(a.Command)
	w.address("url", a.URL, a.SecretURL)
	w.pairsOrSecrets("headers", a.Headers, a.SecretHeaders)
	list(w.printer, "on", a.On, func(t job.Trouble) string { return quote(string(t)) })
	for _, key := range alertKeys {
		key.write(w.printer, a)
	}
}
