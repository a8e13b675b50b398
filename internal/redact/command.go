package redact

import (
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// inCommand finds the secrets among the words of one command. A program may be
// named by any word, since sudo, timeout, ssh or "docker exec" may come first.
func (f *finder) inCommand(words []piece) {
	calls := map[*program]*call{} // of the programs that earlier words have named
	previous := ""
	for i := range words {
		word := words[i].unquoted()
		var next piece
		if i+1 < len(words) {
			next = words[i+1]
		}
		f.inNamedWord(previous, word, next)
		for p, c := range calls {
			if p.endsAt(previous, word.text) {
				delete(calls, p)
			} else {
				f.inArgument(c, words[i], next)
			}
		}
		p := programNamed(previous, word.text)
		if p != nil && calls[p] == nil {
			calls[p] = &call{program: p, begun: p.subcommand == ""}
		}
		previous = word.text
	}
}

// A call is how far the arguments of one program have been read.
type call struct {
	*program
	begun bool // its subcommand has come, if it needs one

	inOperands bool // one of its positional words has come
	harmless   int  // the operands that are still to come before the secret ones
}

// inArgument finds a secret in, or announced by, one of a call's arguments.
func (f *finder) inArgument(c *call, argument, next piece) {
	word := argument.unquoted()
	if !c.begun {
		c.begun = word.text == c.subcommand
		return
	}
	for _, o := range c.options {
		f.inOption(o, word, next)
	}
	switch {
	case isRedirection(argument.text):
		c.inOperands = false
	case !c.inOperands:
		c.harmless, c.inOperands = c.harmlessAfter(word.text)
	case strings.HasPrefix(argument.text, "-") && next.text != "": // an option
	case c.harmless > 0:
		c.harmless--
	default:
		f.hide(argument)
	}
}

// furtherPair matches the start of another NAME=VALUE in a form or a connection string.
var furtherPair = lazy.Regexp(`[&; ][\w. -]+=`)

// inNamedWord finds a secret that any program is given by name. Only here is it
// known where the word ends, so a value with spaces or quotes is hidden whole.
func (f *finder) inNamedWord(previous string, word, next piece) {
	name := word.until("=:")
	if !consistsOf(name.text, isNamePart) || !isSecretName(name.text) {
		return
	}
	rest := word.after(name)
	switch {
	case rest.text == "":
		if takesSecret(previous, name.text) && !strings.HasPrefix(next.text, "-") && !isRedirection(next.text) {
			f.hide(next)
		}
	case rest.text[0] == ':':
		if previous == "-H" || previous == "--header" {
			f.hide(rest.skip(": "))
		}
	default:
		value := rest.from(1)
		isScript := strings.HasPrefix(previous, "-") && strings.HasSuffix(previous, "c") // sh -c 'TOKEN=… backup'
		isSingle := strings.HasPrefix(name.text, "-") || name.text == strings.ToUpper(name.text) || !furtherPair().MatchString(value.text)
		if isSingle && !isScript && isSecretAssignment(name.text, value.text) {
			f.hide(value)
		}
	}
}

// takesSecret reports whether a word that is a secret's name is followed by its value.
func takesSecret(previous, name string) bool {
	switch {
	case name == "--key": // a file, an object or a field far more often
		return false
	case strings.HasPrefix(name, "--no-"), strings.HasPrefix(name, "--ask-"):
		return false
	}
	return strings.HasPrefix(name, "-") || strings.EqualFold(previous, "set") // aws configure set NAME VALUE
}

func isRedirection(word string) bool {
	return strings.IndexAny(strings.TrimLeft(word, "12"), "<>") == 0
}

// inOption hides the secret of option o, if that is what word is.
func (f *finder) inOption(o option, word, next piece) {
	var value piece
	isLong := len(o.flag) > len("-p")
	switch {
	case o.flag == operand:
		value = word
	case o.attached && !strings.HasPrefix(word.text, o.flag):
	case o.attached:
		value = word.from(len(o.flag))
	case word.text == o.flag || !isLong && endsCluster(word.text, o.flag):
		value = next
	case isLong && strings.HasPrefix(word.text, o.flag+"="):
		value = word.from(len(o.flag + "="))
	case !isLong && strings.HasPrefix(word.text, o.flag):
		value = word.from(len(o.flag))
	}
	if o.separator == "" {
		f.hide(value)
	} else if o.flag != operand || isLogin(value.text) {
		f.inUserAndPassword(value.unquoted(), o.separator)
	}
}

// isCluster reports whether word is one or more short options, as in "curl -fsSu".
func isCluster(word string) bool {
	letters, isOption := strings.CutPrefix(word, "-")
	return isOption && consistsOf(letters, isLetter)
}

// endsCluster reports whether word is several short options, of which flag is the last.
func endsCluster(word, flag string) bool {
	return isCluster(word) && word[1] != flag[1] && strings.HasSuffix(word, flag[1:])
}

// isLogin tells Oracle's scott/tiger@db and userid=scott/tiger from a path.
func isLogin(word string) bool {
	user, _, _ := strings.Cut(strings.TrimPrefix(word, "userid="), "/")
	return consistsOf(user, isNamePart) && user != "." && user != ".."
}
