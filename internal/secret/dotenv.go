package secret

import (
	"fmt"
	"strings"

	"github.com/joho/godotenv"

	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// envFile reads a dotenv file. Such a file mixes settings with secrets, so only
// the values that look like secrets, by their names or shapes, are to be hidden.
func (r *reader) envFile(path string) (map[string]string, error) {
	text, err := r.text(path)
	if err != nil {
		return nil, err
	}
	vars, ok := parseDotenv(text)
	if !ok {
		return nil, fmt.Errorf("line %d is not NAME=VALUE, or its quotes do not match", firstBadLine(text))
	}
	for name, value := range vars {
		if len(redact.Secrets(name+"=value")) > 0 {
			r.hide(value)
		}
		for _, secret := range redact.Secrets(value) {
			r.hide(secret)
		}
	}
	return vars, nil
}

// godotenv would silently change some values: it drops "$WORD" from a password,
// and misreads an escape beside a closing quote. A NUL, which no file holds, keeps
// such characters apart until it has parsed them.
var keepApart = strings.NewReplacer("$", "$\x00", `\\`, "\\\\\x00", `\"`, "\\\"\x00", `\'`, "\\\x00'")

// It would also take a comment for part of an unquoted value, if that is empty or
// the comment holds another #.
var unquotedAndComment = lazy.Regexp(`(?m)^([\w. \t]+=(?:[ \t]*[^\s'"].*?)??)[ \t]+#.*`)

// parseDotenv gives no cause, since godotenv's errors quote the rest of the file.
func parseDotenv(text string) (_ map[string]string, ok bool) {
	text = unquotedAndComment().ReplaceAllString(text, "$1")
	vars, err := godotenv.Unmarshal(keepApart.Replace(text) + "\n")
	if err != nil {
		return nil, false
	}
	for name, value := range vars {
		if name == "" || strings.ContainsAny(name, " \t") {
			return nil, false
		}
		vars[name] = strings.ReplaceAll(value, "\x00", "")
	}
	return vars, true
}

// firstBadLine returns the line at which the statement starts that does not parse.
func firstBadLine(text string) int {
	const maxTries = 100 // of lines that may close a quoted value
	var (
		first, start int // the statement's line, from 0, and its offset
		number, end  int
		tries        int
	)
	for line := range strings.Lines(text) {
		number++
		end += len(line)
		if tries > 0 && !strings.ContainsAny(line, `"'`) {
			continue
		}
		tries++
		if _, ok := parseDotenv(text[start:end]); ok {
			first, start, tries = number, end, 0
		}
		if tries == maxTries {
			break
		}
	}
	return first + 1
}
