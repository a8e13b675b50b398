package job

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// DefaultGroup is the group of a key that names none.
const DefaultGroup = "DEFAULT"

// MaxKeyLength is the longest key, in bytes.
const MaxKeyLength = 512

// ErrInvalid is wrapped by every error about a definition that makes no sense.
var ErrInvalid = errors.New("invalid")

// A Key names a job or a trigger: "group/name", or a bare "name" in
// [DefaultGroup]. The scheduler accepts both spellings of a key in the default
// group and hands out the bare one, so its keys compare with ==.
type Key string

// NewKey joins a group, which may be empty, and a name.
func NewKey(group, name string) Key {
	if group == "" {
		return Key(name)
	}
	return Key(group + "/" + name).Canonical()
}

// Canonical returns the spelling of k that the scheduler uses.
func (k Key) Canonical() Key {
	if name, ok := strings.CutPrefix(string(k), DefaultGroup+"/"); ok && name != "" && !strings.Contains(name, "/") {
		return Key(name)
	}
	return k
}

// Group returns the part before the slash, or [DefaultGroup].
func (k Key) Group() string {
	if i := strings.IndexByte(string(k), '/'); i >= 0 {
		return string(k[:i])
	}
	return DefaultGroup
}

// Name returns the part after the slash.
func (k Key) Name() string {
	return string(k[strings.IndexByte(string(k), '/')+1:])
}

// String returns "group/name", with the default group spelled out.
func (k Key) String() string {
	if k == "" || strings.Contains(string(k), "/") {
		return string(k)
	}
	return DefaultGroup + "/" + string(k)
}

// MarshalText writes the key as [Key.String] does.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads either spelling of a key.
func (k *Key) UnmarshalText(text []byte) error {
	*k = Key(text).Canonical()
	return nil
}

// Validate reports why k cannot name anything.
func (k Key) Validate() error {
	if len(k) > MaxKeyLength {
		return fmt.Errorf("%w key %.40q…: longer than %d bytes", ErrInvalid, string(k), MaxKeyLength)
	}
	slashes, printable := 0, true
	for _, r := range k {
		if r == '/' {
			slashes++
		} else if (r < ' ' || r > '~') && (r == utf8.RuneError || unicode.IsControl(r)) {
			printable = false
		}
	}
	var cause string
	switch {
	case slashes > 1:
		cause = "only one slash is allowed, between group and name"
	case k == "" || k[len(k)-1] == '/':
		cause = "the name is empty"
	case k[0] == '/':
		cause = "the group is empty"
	case !printable:
		cause = "it holds a control character or is not UTF-8"
	default:
		return nil
	}
	return fmt.Errorf("%w key %q: %s", ErrInvalid, string(k), cause)
}

// Compare orders keys by group, as [CompareGroups] does, and then by name.
func (k Key) Compare(other Key) int {
	return cmp.Or(CompareGroups(k.Group(), other.Group()), cmp.Compare(k.Name(), other.Name()))
}

// CompareGroups puts [DefaultGroup] first and the rest in byte order.
func CompareGroups(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == DefaultGroup:
		return -1
	case b == DefaultGroup:
		return 1
	}
	return cmp.Compare(a, b)
}
