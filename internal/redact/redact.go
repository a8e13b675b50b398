// Package redact hides the secrets that text visibly holds, so that commands,
// URLs and errors can be shown and logged.
//
// A secret is known by its place (a URL's password, the value of "sshpass -p"),
// by the name that it is given (TOKEN=…, "password": …) or by its shape. One with
// none of these, such as a script's first argument, cannot be told from other
// text. In doubt, text is hidden. The cost is linear in the length of the text.
package redact

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Mask takes the place of each secret.
const Mask = "xxxxx"

// Text returns text without its secrets. It may be a shell line, a URL, JSON or
// a message that quotes any of these.
func Text(text string) string { return mask(text, find(text)) }

// Args returns an argument vector without its secrets, joined by spaces.
func Args(args []string) string {
	var f finder
	words := make([]piece, len(args))
	start := 0
	for i, arg := range args {
		words[i] = piece{arg, start}
		start += len(arg) + len(" ")
		f.inText(words[i])
		if strings.ContainsAny(arg, " \t\n") { // it may be a script, as after "sh -c"
			f.inScript(words[i], 0)
		}
	}
	f.inCommand(words)
	return mask(strings.Join(args, " "), f.merged())
}

// Secrets returns what [Text] would hide, for a caller that must also hide it
// where it is repeated out of context, as in a server's answer. A secret with
// percent escapes is also given as a program would decode it.
func Secrets(text string) []string {
	var secrets []string
	for _, s := range find(text) {
		secret := text[s.start:s.end]
		inPath, _ := url.PathUnescape(secret) // empty if it is not escaped well
		inQuery, _ := url.QueryUnescape(secret)
		secrets = append(secrets, slices.Compact([]string{secret, cmp.Or(inPath, secret), cmp.Or(inQuery, secret)})...)
	}
	return secrets
}

// Host returns all that may be shown of the URL of an alert's receiver: its host
// and port. Any other part may be what grants access.
func Host(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return Mask
	}
	return u.Host
}

func find(text string) []span {
	var f finder
	f.inText(piece{text: text})
	f.inScript(piece{text: text}, 0)
	return f.merged()
}

func mask(text string, secrets []span) string {
	if len(secrets) == 0 {
		return text
	}
	var masked strings.Builder
	copied := 0
	for _, s := range secrets {
		masked.WriteString(text[copied:s.start])
		masked.WriteString(Mask)
		copied = s.end
	}
	masked.WriteString(text[copied:])
	return masked.String()
}

// A span is a range of bytes in the text being redacted.
type span struct{ start, end int }

// A finder collects the spans of secrets. Every rule reads the original text, so
// the order of the rules does not matter, and their spans may overlap.
type finder struct{ secrets []span }

func (f *finder) hide(p piece) {
	if p.text != "" {
		f.secrets = append(f.secrets, span{p.start, p.start + len(p.text)})
	}
}

// inText applies the rules that need no knowledge of shell words.
func (f *finder) inText(p piece) {
	f.inURLs(p)
	f.inPairs(p)
	f.inPatterns(p)
}

// merged returns the spans in order, with those that touch joined.
func (f *finder) merged() []span {
	slices.SortFunc(f.secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range f.secrets {
		last := len(merged) - 1
		if last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
