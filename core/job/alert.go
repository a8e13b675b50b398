package job

import (
	"fmt"
	"maps"
	"slices"
)

// An Alert tells someone of a job's trouble, by running Command or by posting
// to URL.
type Alert struct {
	Command *Command          `json:"command,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	On      []Trouble         `json:"on,omitempty"` // every kind if empty

	// Format is the shape of what is posted. Body, a template in which {{text}}
	// stands for that field of the JSON alert, takes its place.
	Format Format `json:"format,omitzero"`
	Body   string `json:"body,omitzero"`
	// Output is how many of a bad run's last lines are sent. If it is zero, a URL gets none and a command 20.
	Output int `json:"output,omitzero"`

	// SecretURL takes the place of URL, and SecretHeaders lie over Headers.
	SecretURL     Secret            `json:"secret_url,omitzero"`
	SecretHeaders map[string]Secret `json:"secret_headers,omitempty"`
}

func (a Alert) clone() Alert {
	a.Command, a.On = a.Command.clone(), slices.Clone(a.On)
	a.Headers, a.SecretHeaders = maps.Clone(a.Headers), maps.Clone(a.SecretHeaders)
	return a
}

// Trouble is a reason to send an [Alert].
type Trouble string

// The kinds of trouble. OnRecovered is the first success after any other.
const (
	OnFailed      Trouble = "failed"
	OnTimeout     Trouble = "timeout"
	OnMissed      Trouble = "missed"
	OnInterrupted Trouble = "interrupted"
	OnOverdue     Trouble = "overdue"
	OnFault       Trouble = "fault" // the journal cannot be written, so nothing fires
	OnRecovered   Trouble = "recovered"
)

// A Format is the shape in which an [Alert] is posted to its URL.
type Format string

// The formats. An alert that names none gets that of its URL's host, or else JSON.
const (
	FormatJSON       Format = "json"
	FormatSlack      Format = "slack"
	FormatDiscord    Format = "discord"
	FormatTeams      Format = "teams"
	FormatGoogleChat Format = "google-chat"
	FormatNtfy       Format = "ntfy"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{FormatJSON, FormatSlack, FormatDiscord, FormatTeams, FormatGoogleChat, FormatNtfy}
}

// MaxAlertOutput is the most lines of output that an [Alert] may ask for.
const MaxAlertOutput = 1000

// HasPing reports whether j has a URL to ping, or a reference to one.
func (j *Job) HasPing() bool { return j.Ping != "" || !j.SecretPing.IsZero() }

func (j *Job) alertsProblem() string {
	if j.Ping != "" && (&Request{URL: j.Ping}).problem() != "" {
		return "its ping must be a full http:// or https:// address"
	}
	for _, a := range j.Notify {
		switch {
		case a.Format != "" && !slices.Contains(Formats(), a.Format):
			return fmt.Sprintf("an alert's format is %q, not one of %s", a.Format, Formats())
		case a.Format != "" && a.Body != "":
			return "an alert has both a format and a body"
		case a.Output < 0 || a.Output > MaxAlertOutput:
			return fmt.Sprintf("an alert's output must be from 0 to %d lines", MaxAlertOutput)
		}
	}
	return ""
}
