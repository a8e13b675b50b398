package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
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

// stdinPath stands for standard input where a file is read only once.
const stdinPath = "-"

// fileFlags name job files and say how to read them.
type fileFlags struct {
	paths   []string
	options jobfile.Options
	classes []string
	none    bool
}

// declareToRun declares the flags of a command that runs a scheduler.
func (f *fileFlags) declareToRun(cmd *cobra.Command) {
	f.declare(cmd, " (default: those that the state remembers)")
	cmd.Flags().BoolVar(&f.none, "no-files", false, "forget the files that the state remembers, and stop their jobs")
	cmd.MarkFlagsMutuallyExclusive("file", "no-files")
}

func (f *fileFlags) declare(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArrayVarP(&f.paths, "file", "f", nil, "a job `file` (.toml), Quartz XML (.xml) or crontab; repeats"+usage)
	f.declareOptions(cmd)
}

func (f *fileFlags) declareOptions(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.options.System, "system", false, "the crontabs have a user column")
	flags.BoolVar(&f.options.InheritEnv, "inherit-env", false, "give crontab commands this environment, not cron's minimal one")
	flags.StringArrayVar(&f.classes, "map", nil, "the command for a Quartz job class, as `CLASS=COMMAND`; repeats")
}

// toRun returns the files by the absolute paths that a state remembers.
func (f *fileFlags) toRun() ([]host.FileSpec, error) {
	if f.none {
		return []host.FileSpec{}, nil
	}
	if slices.Contains(f.paths, stdinPath) {
		return nil, usagef("a scheduler reads its files again, so it cannot take standard input: save it in a file")
	}
	return f.specs(func(_, absolute string) string { return absolute })
}

// toRead returns the files by the paths that were typed.
func (f *fileFlags) toRead() ([]host.FileSpec, error) {
	return f.specs(func(typed, _ string) string { return typed })
}

func (f *fileFlags) specs(name func(typed, absolute string) string) (specs []host.FileSpec, err error) {
	if len(f.paths) == 0 && (f.options.System || f.options.InheritEnv || len(f.classes) > 0) {
		return nil, usagef("--system, --inherit-env and --map say how to read the files given with -f, and there are none")
	}
	if f.options.Map, err = parsePairs("map", "CLASS=COMMAND", f.classes); err != nil {
		return nil, err
	}
	var seen []string
	for _, typed := range f.paths {
		if typed == "" {
			return nil, usagef("a file's name is empty")
		}
		absolute, err := filepath.Abs(typed)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(seen, sameFileAs(absolute)) {
			continue
		}
		seen = append(seen, absolute)
		spec := host.FileSpec{Path: name(typed, absolute), Options: f.options}
		if typed == stdinPath {
			if spec.Data, err = io.ReadAll(io.LimitReader(os.Stdin, jobfile.MaxSize+1)); err != nil {
				return nil, err
			}
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func sameFileAs(path string) func(other string) bool {
	info, _ := os.Stat(path) // SameFile takes nil for no file
	return func(other string) bool {
		otherInfo, _ := os.Stat(other)
		return other == path || os.SameFile(info, otherInfo)
	}
}
