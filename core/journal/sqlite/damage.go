package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	// checkFirst is the size up to which every page is checked on opening. Beyond
	// it only the schedule's are, and the rest in the background: that takes seconds.
	checkFirst = 16 << 20
	// wholeFile is quick_check's argument for every table, up to the first fault.
	wholeFile = "1"
)

var errDamaged = errors.New("it is damaged")

// checkPages reads the pages of a table, or of the [wholeFile].
func checkPages(ctx context.Context, db *sql.DB, scope string) error {
	var verdict string
	err := db.QueryRowContext(ctx, "PRAGMA quick_check("+scope+")").Scan(&verdict)
	if err == nil && verdict != "ok" {
		return fmt.Errorf("%w: %q", errDamaged, verdict)
	}
	return asDamage(err)
}

// asDamage marks an error by which SQLite tells of damage.
func asDamage(err error) error {
	if e, ok := errors.AsType[*driver.Error](err); ok && !errors.Is(err, errDamaged) {
		if code := e.Code() & 0xff; code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return err
}

// noting returns err. If that tells of damage, nothing is written from then on:
// a write that follows a bad pointer could land on the schedule.
func (j *Journal) noting(err error) error {
	if err = asDamage(err); !errors.Is(err, errDamaged) {
		return err
	}
	err = fmt.Errorf("cannot use %s: %w; export the schedule, and load it into a new state", j.path, err)
	if j.damage.CompareAndSwap(nil, &err) {
		j.stopChores()
		slog.Error("nothing more is written to the state", "error", err)
	}
	return err
}
