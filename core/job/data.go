package job

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// Data is what a job or a trigger hands to a run. It is text: UTF-8, not any bytes.
type Data map[string]string

// Merge returns the layers as one new map, later ones winning, or nil if all are empty.
func Merge(layers ...Data) Data {
	var merged Data
	for _, layer := range layers {
		if len(layer) == 0 {
			continue
		}
		if merged == nil {
			merged = make(Data, len(layer))
		}
		maps.Copy(merged, layer)
	}
	return merged
}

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
