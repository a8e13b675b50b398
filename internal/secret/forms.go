package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/redact"
)

const (
	// minPart is the length from which a part of a secret is hidden by itself. A
	// shorter one, such as "}" or "/api", tells little and occurs by chance.
	minPart = 8
	// maxParts bounds the cost of hiding one secret.
	maxParts = 256
)

// forms returns the texts that give a secret away: itself, as programs commonly
// encode it, and the parts that they print by themselves.
func forms(value string) []string {
	bare := strings.TrimSpace(value)
	if bare == "" {
		return nil
	}
	inJSON, _ := json.Marshal(bare) // a string always marshals
	escaped := strings.ReplaceAll(url.QueryEscape(bare), "+", "%20")
	unescaped, _ := url.PathUnescape(bare) // it may be kept ready for a URL
	all := []string{
		bare,
		cmp.Or(unescaped, bare),
		unquoted(string(inJSON)),
		unquoted(strconv.Quote(bare)),
		strings.ReplaceAll(bare, "/", `\/`),   // PHP's JSON
		strings.ReplaceAll(bare, "'", `'\''`), // a shell's trace
		url.QueryEscape(bare),
		url.PathEscape(bare),
		url.User(bare).String(), // as a URL's password
		escaped,
		asInJavaScript.Replace(escaped),
		strings.ReplaceAll(escaped, "%2F", "/"), // Python's quote
		base64.StdEncoding.EncodeToString([]byte(value)),
		base64.StdEncoding.EncodeToString([]byte(value + "\n")), // from echo
	}
	var long []string
	for _, part := range parts(bare) {
		part = strings.TrimSpace(part)
		if len(part) >= minPart && len(long) < maxParts {
			long = append(long, part)
		}
	}
	return append(all, long...)
}

// asInJavaScript undoes the escapes that encodeURIComponent does not make.
var asInJavaScript = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// parts returns a secret's lines, what looks like a secret within it, and the pieces of a URL.
func parts(value string) []string {
	all := append(strings.Split(value, "\n"), redact.Secrets(value)...)
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return all
	}
	all = append(all, u.RequestURI(), u.Path)
	all = append(all, strings.Split(u.Path, "/")...)
	for _, values := range u.Query() {
		all = append(all, values...)
	}
	return all
}
