package trigger

import (
	"errors"
	"fmt"
	"strings"
)

// ParseFrom reads what an interval counts from, "start" or "end", as [Trigger.FromEnd].
func ParseFrom(text string) (fromEnd bool, err error) {
	switch strings.ToLower(text) {
	case "end":
		return true, nil
	case "start", "":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither start nor end; for a trigger's first time, use the key start", text)
}

func (t *Trigger) validateFromEnd() error {
	_, elapsed := t.Schedule.(interval)
	if t.FromEnd && !elapsed {
		return errors.New(`it needs an every of elapsed time, such as "10m" or "1d", with no between or days; a calendar can limit the hours`)
	}
	return nil
}
