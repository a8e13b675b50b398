package job

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Definitions are stored and sent as JSON, which would silently alter text that
// is not UTF-8. So it is refused.

// Validate reports a key or a value that is not UTF-8.
func (d Data) Validate() error {
	if len(d) == 0 {
		return nil
	}
	for key, value := range d {
		if !isText(key, value) {
			return fmt.Errorf("%w data %.40q: it is not UTF-8 text", ErrInvalid, key)
		}
	}
	return nil
}

// MarshalJSON refuses data that is not valid.
func (d Data) MarshalJSON() ([]byte, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	return json.Marshal(map[string]string(d))
}

func isText(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) })
}

func (c *Command) isText() bool {
	return isText(c.Line, c.Shell, c.Dir, c.Stdin, c.User) && isText(c.Args...) && Data(c.Env).Validate() == nil
}

func (r *Request) isText() bool { return isText(r.URL, r.Body) && Data(r.Headers).Validate() == nil }
