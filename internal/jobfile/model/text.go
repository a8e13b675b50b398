package model

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file, all far above real use.
const (
	// MaxSize is the largest file, in bytes.
	MaxSize = 256 << 20
	// MaxLine is the longest crontab line or shell line, in bytes. It is the most
	// that Linux passes to a shell as one argument.
	MaxLine = 128 << 10
	// MaxDepth is the deepest nesting of TOML values or XML elements.
	MaxDepth = 32
)

// Text returns data as if it had been saved without a byte-order mark and with
// Unix line ends.
func Text(data []byte) []byte {
	// These decoders replace what they cannot read; they do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// ErrTooLarge is the error for a file past [MaxSize].
var ErrTooLarge = fmt.Errorf("the file is larger than %d MiB", MaxSize>>20)

// ReadFile returns a file's content. It does not read on past [MaxSize].
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, ErrTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(f, MaxSize+1)); err != nil {
		return nil, err
	}
	if content.Len() > MaxSize { // a pipe has no size to check beforehand
		return nil, ErrTooLarge
	}
	return content.Bytes(), nil
}
