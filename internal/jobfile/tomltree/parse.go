package tomltree

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// Parse returns the root table of text, and reports its errors to the draft.
func Parse(text []byte, draft *model.Draft) *Node {
	root := &Node{Line: 1}
	b := builder{draft: draft, text: text, root: root, current: root, line: 1, keys: map[string]string{}}
	for b.base < len(text) && !draft.TooManyErrors() {
		b.parser.Reset(text[b.base:])
		for !draft.TooManyErrors() && b.parser.NextExpression() {
			b.expression(b.parser.Expression())
		}
		syntaxErr, failed := errors.AsType[*unstable.ParserError](b.parser.Error())
		if !failed {
			break
		}
		b.skipError(syntaxErr)
	}
	return root
}

type builder struct {
	draft  *model.Draft
	text   []byte
	parser unstable.Parser
	base   int // where in text the parser's input starts

	root, current *Node
	keys          map[string]string // one copy of each key

	lineOffset, line int // text[lineOffset] is on that line
}

// lineAt returns the line of an offset, counting on from the last one asked for.
// The parser would count from the top of the file each time, which is quadratic.
func (b *builder) lineAt(offset int) int {
	if offset > b.lineOffset {
		b.line += bytes.Count(b.text[b.lineOffset:offset], []byte{'\n'})
		b.lineOffset = offset
	}
	return b.line
}

func (b *builder) lineOf(n *unstable.Node) int { return b.lineAt(b.base + int(n.Raw.Offset)) }

func (b *builder) expression(e *unstable.Node) {
	if e.Kind == unstable.KeyValue {
		b.keyValue(b.current, e, 0)
		return
	}
	parent, key, line := b.descend(b.root, e.Key())
	b.current = &Node{Key: key, Line: line, hasHeader: true}
	found := parent.Child(key)
	switch {
	case found == nil && e.Kind == unstable.Table:
		parent.add(b.current)
	case found == nil:
		parent.add(&Node{Key: key, Line: line, Kind: Array, hasHeader: true}).add(b.current)
	case e.Kind == unstable.ArrayTable && found.Kind == Array && found.hasHeader:
		found.add(b.current)
	case e.Kind == unstable.Table && found.Kind == Table && !found.hasHeader:
		found.hasHeader, b.current = true, found
	default:
		b.reportDuplicate(found, line)
	}
}

// descend follows all but the last part of a dotted key, making tables as it
// goes. After an error it returns a table that is no part of the tree.
func (b *builder) descend(table *Node, parts unstable.Iterator) (parent *Node, key string, line int) {
	for depth := 1; parts.Next(); depth++ {
		key, line = b.intern(parts.Node().Data), b.lineOf(parts.Node())
		if parts.IsLast() {
			break
		}
		if b.tooDeep(depth, line) {
			return &Node{}, key, line
		}
		found := table.Child(key)
		switch {
		case found == nil:
			table = table.add(&Node{Key: key, Line: line})
		case found.Kind == Table:
			table = found
		case found.Kind == Array && found.hasHeader:
			table = found.Children[len(found.Children)-1]
		default:
			b.reportDuplicate(found, line)
			table = &Node{}
		}
	}
	return table, key, line
}

func (b *builder) keyValue(table *Node, e *unstable.Node, depth int) {
	parent, key, line := b.descend(table, e.Key())
	if found := parent.Child(key); found != nil {
		b.reportDuplicate(found, line)
		return
	}
	parent.add(b.value(key, line, e.Value(), depth))
}

func (b *builder) value(key string, line int, v *unstable.Node, depth int) *Node {
	n := &Node{Key: key, Line: line, Kind: kindOf(v)}
	if n.Kind != Table && n.Kind != Array {
		n.Text = string(v.Data)
		return n
	}
	n.Damaged = b.tooDeep(depth+1, line)
	if n.Damaged {
		return n
	}
	for children := v.Children(); children.Next(); {
		child := children.Node()
		if n.Kind == Table {
			b.keyValue(n, child, depth+1)
		} else {
			n.add(b.value(key, b.lineOf(child), child, depth+1))
		}
	}
	return n
}

func kindOf(v *unstable.Node) Kind {
	switch v.Kind {
	case unstable.InlineTable:
		return Table
	case unstable.Array:
		return Array
	case unstable.String:
		return String
	case unstable.Integer:
		return Integer
	case unstable.Float:
		return Float
	case unstable.Bool:
		return Bool
	}
	return Time
}

func (b *builder) intern(key []byte) string {
	known, ok := b.keys[string(key)]
	if !ok {
		known = string(key)
		b.keys[known] = known
	}
	return known
}

func (b *builder) reportDuplicate(first *Node, line int) {
	b.draft.Errorf(line, "%q is already set on line %d", first.Key, first.Line)
}

func (b *builder) tooDeep(depth, line int) bool {
	if depth > model.MaxDepth {
		b.draft.Errorf(line, tooDeep, model.MaxDepth)
	}
	return depth > model.MaxDepth
}

const tooDeep = "nested more than %d levels deep"

var (
	expressionStart = lazy.Regexp(`(?m)^[ \t]*(\[+[ \t]*[A-Za-z]|[\w.-]+[ \t]*=)`)
	// quotedCharacter is how the parser shows a piece of what may be a secret.
	quotedCharacter = lazy.Regexp(`:?( but got)? U\+[0-9A-F]+( '.')?`)
	unquotedText    = lazy.Regexp(`start of value|must be quoted|expected (keyword|newline|digit|"inf"|"nan")|leading zero`)
)

// skipError reports a syntax error and moves on to the next line that looks like
// the start of an expression.
func (b *builder) skipError(syntaxErr *unstable.ParserError) {
	at := b.base + int(b.parser.Range(syntaxErr.Highlight).Offset)
	start := bytes.LastIndexByte(b.text[:at], '\n') + 1
	line, _, _ := bytes.Cut(b.text[start:], []byte{'\n'})
	isHeader := bytes.HasPrefix(bytes.TrimSpace(line), []byte{'['})

	cause := quotedCharacter().ReplaceAllString(syntaxErr.Message, "")
	switch {
	case strings.Contains(cause, "nested more than"):
		b.draft.Errorf(b.lineAt(at), tooDeep, model.MaxDepth)
	case bytes.ContainsRune(line, '\r'):
		b.draft.Errorf(b.lineAt(at), "not valid TOML: the line holds a carriage return; save the file with LF or CRLF line ends")
	case bytes.HasPrefix(line, []byte("```")):
		b.draft.Errorf(b.lineAt(at), "not valid TOML: remove the ``` that was copied with it")
	case at < len(b.text) && b.text[at] >= utf8.RuneSelf && !strings.Contains(cause, "UTF-8"):
		b.draft.Errorf(b.lineAt(at), "not valid TOML: a character outside quotes is not plain ASCII; look for a curly quote or a no-break space")
	case !isHeader && unquotedText().MatchString(cause):
		b.draft.Errorf(b.lineAt(at), `not valid TOML: a value that is not a number, a date, true or false needs quotes, as in every = "5m"`)
	default:
		b.draft.Errorf(b.lineAt(at), "not valid TOML: %s", cause)
	}

	b.current.Damaged = true
	if isHeader {
		b.current = &Node{}
	}
	end := start + len(line)
	b.base = len(b.text)
	if next := expressionStart().FindIndex(b.text[end:]); next != nil {
		b.base = end + next[0]
	}
}
