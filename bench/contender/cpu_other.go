//go:build !unix

package contender

import (
	"errors"
	"time"
)

func (probe) CPU() (time.Duration, error) { return 0, errors.ErrUnsupported }
