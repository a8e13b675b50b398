package jobfile

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"

	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
)

// An Outline is the text of a file, kept to tell later whether the file has been
// cut short. It is compressed, and leaves out what comment lines say, which may be
// secrets. Quartz XML has none, since it does not parse without its end.
type Outline []byte

// OutlineOf returns the outline of the file at path, given its content.
func OutlineOf(path string, data []byte) Outline {
	if FormatOf(path) == QuartzXML {
		return nil
	}
	var packed bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(withoutComments(data)) // a buffer takes all
	_ = w.Close()
	return packed.Bytes()
}

// compressors are used again, as making one takes longer than reading a small file.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return w
}}

func (o Outline) text() []byte {
	text, _ := io.ReadAll(flate.NewReader(bytes.NewReader(o))) // a damaged outline only tells less
	return text
}

// Matches reports whether data is the outlined text, but for its comments.
func (o Outline) Matches(data []byte) bool {
	return o != nil && bytes.Equal(o.text(), withoutComments(data))
}

// CutLine returns the number of data's last line if data looks cut short there,
// and otherwise 0. It does if that line has no line end, and either the outlined
// text went on from there, or the line is only the start of one in that text.
func (o Outline) CutLine(data []byte) int {
	if o == nil || bytes.HasSuffix(data, []byte("\n")) {
		return 0
	}
	before := o.text()
	// Half a character of UTF-16 reads as U+FFFD, and half a CRLF as CR.
	now := bytes.TrimRight(withoutComments(data), "\uFFFD\r")
	last := now[bytes.LastIndexByte(now, '\n')+1:]
	rest, isStart := bytes.CutPrefix(before, now)
	wentOn := isStart && len(bytes.Trim(rest, "# \t\n")) > 0
	if len(last) == 0 || !wentOn && !isPartOfALine(last, before) {
		return 0
	}
	return bytes.Count(now, []byte("\n")) + 1
}

// isPartOfALine reports whether some line of text starts with part, and none is just that.
func isPartOfALine(part, text []byte) (found bool) {
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(line, part); ok {
			if isBlank(rest) {
				return false
			}
			found = true
		}
	}
	return found && !isBlank(part)
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// withoutComments returns a file's text with each comment line ended after its #.
func withoutComments(data []byte) []byte {
	text := make([]byte, 0, len(data))
	for line := range bytes.Lines(model.Text(data)) {
		indent, _, found := bytes.Cut(line, []byte("#"))
		if !found || !isBlank(indent) {
			text = append(text, line...)
			continue
		}
		text = append(text, line[:len(indent)+1]...)
		if bytes.HasSuffix(line, []byte("\n")) {
			text = append(text, '\n')
		}
	}
	return text
}
