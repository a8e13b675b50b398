package transcript

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func texts(t *Transcript) (texts []string) {
	for i := range t.Len() {
		texts = append(texts, t.Row(i).Text)
	}
	return texts
}

func TestOutputReadsTheSameHoweverItArrives(t *testing.T) {
	for output, want := range map[string][]string{
		"one\r\n\r\ntwo":                  {"one", "", "two"},
		"\x1b[31mred\x1b[0m\n":            {"red"},
		"a\x1b]52;c;aGk=\ab\x1b[2J\n":     {"ab"},
		"\x1b]0;never ended\nnext line\n": {"", "next line"},
		"10%\r50%\r100%\n":                {"100%"},
		"\bwait |\b/\bdone\a\n":           {"wait done"},
		"a\tb\n备份\tc":                     {"a       b", "备份    c"},
		"nul\x00\xff\n":                   {"nul\ufffd\ufffd"},
		"0123456789abcdefXYZ\n":           {"0123456789abcdef", "XYZ"},
	} {
		for _, size := range []int{1, len(output)} {
			var got Transcript
			got.Wrap(16)
			for chunk := range slices.Chunk([]byte(output), size) {
				got.Add(chunk)
			}
			if !slices.Equal(texts(&got), want) {
				t.Errorf("%q in chunks of %d: %q, want %q", output, size, texts(&got), want)
			}
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	for unit, count := range map[string]int{"\n": 2 * maxKept / lineCost, "备": maxKept / 2} {
		var got Transcript
		got.Add(bytes.Repeat([]byte(unit), count))
		kept := strings.Join(texts(&got), "")
		if len(kept)+lineCost*got.Len() > maxKept+2*maxLine || strings.ContainsRune(kept, utf8.RuneError) {
			t.Errorf("%q: kept %d bytes in %d rows, or broke a character", unit, len(kept), got.Len())
		}
		if last := got.Row(got.Len() - 1); got.RowOf(0) != 0 || last.Line != got.Lines()-1 {
			t.Errorf("%q: the last of %d lines is numbered %d", unit, got.Lines(), last.Line)
		}
	}
}

func FuzzNoControlCharacterSurvives(f *testing.F) {
	f.Add([]byte("a\x1b]0;x\a\x9b2J\xc2\x9b\r\tb\n\x1bP"), uint8(4))
	f.Fuzz(func(t *testing.T, output []byte, width uint8) {
		var got Transcript
		got.Add(output)
		got.Wrap(int(width))
		for _, text := range texts(&got) {
			if strings.ContainsFunc(text, unicode.IsControl) || !utf8.ValidString(text) {
				t.Fatalf("%q", text)
			}
		}
	})
}
