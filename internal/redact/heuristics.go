package redact

import (
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

var (
	// These mark a secret wherever they are in a name.
	secretWords = []string{"password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "authorization", "cookie"}
	// These do only at the end of one of its words: API_KEY_2, but not keyspace.
	secretEndings = []string{"pass", "pwd", "pw", "key", "sig", "signature", "auth", "bearer", "jwt"}
	// A name that ends so says where a secret is or how it is used, and is not one.
	harmlessEndings = []string{"file", "path", "dir", "sock", "stdin", "fd", "name", "type", "mode", "method", "jar", "bypass"}

	switchValues = []string{"yes", "no", "true", "false", "on", "off", "none", "null"}

	uuid = lazy.Regexp(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
)

// isSecretName reports whether a variable, option, header or field with this
// name is likely to hold a secret.
func isSecretName(name string) bool {
	name = strings.ToLower(name)
	if hasAnySuffix(name, harmlessEndings) {
		return false
	}
	if slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) }) {
		return true
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !isLetter(r) }) {
		if hasAnySuffix(word, secretEndings) {
			return true
		}
	}
	return false
}

// isSwitch reports whether a value only turns something on or off, as in
// PasswordAuthentication=no.
func isSwitch(value string) bool { return slices.Contains(switchValues, value) }

// looksRandom reports whether text holds something that a machine made up: a
// UUID, or a long run of characters that does not read as words or as a date.
func looksRandom(text string) bool {
	const shortest = 16
	if len(text) < shortest {
		return false
	}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isAlphanumeric(r) }) {
		m := mixOf(run)
		if len(run) >= 24 || len(run) >= 20 && m.changes > 0 || len(run) >= shortest && m.changes > 3 {
			return true
		}
	}
	m := mixOf(text)
	evenCase := m.upper+m.lower >= shortest-2 && 3*m.upper >= m.lower && 3*m.lower >= m.upper
	return evenCase || uuid().MatchString(text)
}

// mayBeRandom is the lower bar for text whose place already suggests a secret.
func mayBeRandom(text string) bool {
	m := mixOf(text)
	return len(text) >= 8 && (m.changes > 0 || m.upper > 1 && m.lower > 1) || looksRandom(text)
}

// A mix counts letters by case, and the changes between a letter and a digit.
type mix struct{ upper, lower, changes int }

func mixOf(text string) mix {
	var m mix
	var previous rune
	for _, r := range text {
		switch {
		case 'A' <= r && r <= 'Z':
			m.upper++
		case 'a' <= r && r <= 'z':
			m.lower++
		}
		if isLetter(previous) && isDigit(r) || isDigit(previous) && isLetter(r) {
			m.changes++
		}
		previous = r
	}
	return m
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isAlphanumeric(r rune) bool { return isLetter(r) || isDigit(r) }

func isNamePart(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '-' || r == '.' }

// consistsOf reports whether text is not empty and all its characters are of a kind.
func consistsOf(text string, kind func(rune) bool) bool {
	return text != "" && strings.TrimLeftFunc(text, kind) == ""
}

// trailing returns the run of characters of a kind that text ends with.
func trailing(text string, kind func(rune) bool) string {
	return text[len(strings.TrimRightFunc(text, kind)):]
}

func hasAnySuffix(text string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
