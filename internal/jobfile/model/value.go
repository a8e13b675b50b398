package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ParseFlag reads true or false, in any of the usual spellings.
func ParseFlag(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

// ParseNumber reads a whole number that is at least least and fits 32 bits.
func ParseNumber(text string, least int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < least {
		return 0, fmt.Errorf("%.40q is not a whole number from %d to %d", text, least, math.MaxInt32)
	}
	return int(n), nil
}
