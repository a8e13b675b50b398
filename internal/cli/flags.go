package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// A parsedFlag is a flag's value that a function takes in. Its usage text names
// its type and its default.
type parsedFlag func(text string) error

func (set parsedFlag) Set(text string) error { return set(text) }
func (parsedFlag) String() string            { return "" }
func (parsedFlag) Type() string              { return "value" }

func parsed[T any](into *T, parse func(string) (T, error)) parsedFlag {
	return func(text string) (err error) {
		*into, err = parse(text)
		return err
	}
}

// optional is like parsed for a value that stays nil unless the flag is given.
func optional[T any](into **T, parse func(string) (T, error)) parsedFlag {
	return func(text string) error {
		*into = new(T)
		return parsed(*into, parse)(text)
	}
}

func parseCount(text string) (int, error) {
	if n, err := strconv.Atoi(text); err == nil && n >= 0 {
		return n, nil
	}
	return 0, errors.New("it takes a whole number, 0 or more")
}

func parsePositive(text string) (int, error) {
	if n, err := parseCount(text); err == nil && n > 0 {
		return n, nil
	}
	return 0, errors.New("it takes a whole number, 1 or more")
}

// parsePairs reads a repeated flag's NAME=VALUE pairs. It quotes none: they may be secrets.
func parsePairs(flag, shape string, pairs []string) (map[string]string, error) {
	values := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, usagef("--%s takes %s", flag, shape)
		}
		values[name] = value
	}
	return values, nil
}

// parseTime reads the value of a flag, where the empty text is the zero time.
func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := human.ParseTime(text, zone)
	if err != nil {
		return t, usagef("--%s: %w", flag, err)
	}
	return t, nil
}

func zoneFlag(cmd *cobra.Command, zone **time.Location, usage string) {
	*zone = time.Local
	cmd.Flags().Var(parsed(zone, trigger.LoadZone), "tz", usage+" (default: this machine's)")
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON, one object a line")
}

// takes checks how many arguments a command has, and names what is missing.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		case len(args) > most:
			return fmt.Errorf("%s takes %s, so %q is one too many", cmd.Name(), what, args[most])
		}
		return nil
	}
}

var noArguments = takes(0, 0, "no arguments")
