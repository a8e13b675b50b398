package crontab

import (
	"cmp"
	"path"
	"strings"
	"unicode"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// maxNameLength is where a name from a program or a file is cut, in characters.
const maxNameLength = 48

var (
	// keywords come before a command.
	keywords = setOf("! { } if then else elif fi while until do done")
	// setupCommands only prepare for the one that does the work.
	setupCommands = setOf(". : [ [[ cd command exit export false for hash mkdir pushd set sleep source test trap true type ulimit umask unset which")
	scriptTypes   = setOf(".bash .js .php .pl .py .rb .sh")
	// inlineSleep matches the arguments with which an interpreter only waits.
	inlineSleep = lazy.Regexp(`^\s+-[cer]\s+['"](?:import [\w, ]+;\s*)*(?:time\.)?sleep\b`)
)

// A wrapper is a program that runs the command that follows its own arguments.
type wrapper struct {
	valued     string // the letters of its options that take a value,
	plain      string // of those that take none,
	line       string // and of the one that takes a shell line or a module
	operands   int
	subcommand string
	// interprets says that what it runs is a script, which a bare word may not be.
	interprets bool
}

var shell = wrapper{valued: "o", plain: "eilsuvx", line: "c", interprets: true}

var wrappers = map[string]wrapper{
	"chronic": {}, "cronic": {}, "eval": {}, "exec": {}, "nohup": {}, "run-one": {}, "setsid": {}, "time": {},
	"env":     {valued: "uC", plain: "i"},
	"flock":   {valued: "wE", plain: "nxseo", line: "c", operands: 1},
	"ionice":  {valued: "cn", plain: "t"},
	"nice":    {valued: "n"},
	"su":      {valued: "s", plain: "lm", line: "c", operands: 1, interprets: true},
	"sudo":    {valued: "ug", plain: "nEH"},
	"timeout": {valued: "sk", operands: 1},

	"bundle": {subcommand: "exec"}, "pipenv": {subcommand: "run"}, "poetry": {subcommand: "run"}, "uv": {subcommand: "run"},

	"bash": shell, "dash": shell, "ksh": shell, "sh": shell, "zsh": shell,
	"bun":    {interprets: true},
	"node":   {interprets: true},
	"perl":   {plain: "wT", interprets: true},
	"php":    {valued: "cd", plain: "fnq", interprets: true},
	"pypy":   {interprets: true},
	"python": {valued: "WX", plain: "BEIOsu", line: "m", interprets: true},
	"ruby":   {plain: "w", interprets: true},
}

// wrapperOf finds a wrapper by its name, which may end in a version.
func wrapperOf(name string) (wrapper, bool) {
	w, ok := wrappers[strings.TrimRight(name, "0123456789.")]
	return w, ok
}

// isKnownCommand reports whether a word starts a command wherever the crontab runs.
func isKnownCommand(word string) bool {
	_, wraps := wrapperOf(word)
	return wraps || setupCommands[word] || keywords[word]
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// programOf names the program that does a shell line's work. In doubt it takes
// an earlier word, since a later one may be an argument and a secret.
func programOf(line string) string {
	work, setup := programsOf(line)
	return cmp.Or(work, setup, "job")
}

// programsOf returns the first program that is more than a setup step or, if the
// line has only those, the first of them.
func programsOf(line string) (work, setup string) {
	s := scanner{text: line}
	for word := s.commandWord(); word != ""; word = s.commandWord() {
		if !setupCommands[path.Base(word)] && !inlineSleep().MatchString(s.text) {
			return readable(s.unwrap(word)), ""
		}
		setup = cmp.Or(setup, readable(baseName(word)))
		for word != "" && !isOperator(word) {
			word = s.next()
		}
	}
	return "", setup
}

// commandWord skips to the word that names the next command.
func (s *scanner) commandWord() string {
	for {
		word := s.next()
		switch {
		case strings.HasSuffix(word, ">") || strings.HasSuffix(word, "<"):
			s.next()
		case !isOperator(word) && !keywords[word] && !strings.ContainsAny(word, "=<>"):
			return word
		}
	}
}

// unwrap looks through wrappers and interpreters, from the word just scanned.
func (s *scanner) unwrap(word string) string {
	for {
		name := baseName(word)
		if kind := path.Ext(name); scriptTypes[kind] {
			return strings.TrimSuffix(name, kind)
		}
		w, wraps := wrapperOf(name)
		if !wraps || w.subcommand != "" && s.next() != w.subcommand {
			return name
		}
		next, isLine := w.wrapped(s)
		isScript := strings.Contains(next, "/") || scriptTypes[path.Ext(baseName(next))]
		switch {
		case next == "" || !isLine && w.interprets && !isScript:
			return name
		case isLine:
			return cmp.Or(programInArgument(next), name)
		}
		word = next
	}
}

// programInArgument names the work of a shell line that is given as one word, or returns "".
func programInArgument(word string) string {
	if isQuote(word[0]) {
		word, _, _ = strings.Cut(word[1:], word[:1])
	}
	if strings.HasPrefix(word, "$") && !strings.Contains(word, "/") {
		return ""
	}
	work, _ := programsOf(word)
	return work
}

// wrapped returns the first word of the wrapped command, or the whole of it if that
// is a line. It returns "" if it is unsure.
func (w wrapper) wrapped(s *scanner) (word string, isLine bool) {
	for {
		word := s.next()
		switch {
		case word == "" || isOperator(word) || strings.ContainsAny(word, "<>"):
			return "", false
		case strings.Contains(word, "=") || word == "--login":
		case word[0] == '-':
			option := strings.TrimLeft(word[1:], w.plain)
			if option != "" && option == w.line {
				return s.next(), true
			}
			if option != "" && !strings.Contains(w.valued, option[:1]) {
				return "", false
			}
			if len(option) == 1 {
				s.next()
			}
		case w.operands > 0:
			w.operands--
		default:
			return word, false
		}
	}
}

// baseName returns a program's name without its folder, or "" if the name is
// computed by another command.
func baseName(word string) string {
	name := word[strings.LastIndexByte(word, '/')+1:]
	if strings.ContainsAny(name, "()`:") {
		return ""
	}
	return strings.Trim(name, `"'`)
}

// readable keeps the letters, digits and mild punctuation of a name.
func readable(name string) string {
	name = strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, name)
	if len(name) > maxNameLength {
		runes := []rune(name)
		name = string(runes[:min(len(runes), maxNameLength)])
	}
	return strings.Trim(name, "-.")
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
