package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	// fullCheckLimit is the size up to which every page is checked on opening. A larger
	// file would take seconds, so its history is checked later, in the background.
	fullCheckLimit = 16 << 20
	// wholeFile is quick_check's argument for every table, up to the first fault.
	wholeFile = "1"
)

var errDamaged = errors.New("it is damaged")

// checkPages reads the pages of a table, or of the [wholeFile].
func checkPages(ctx context.Context, db *sql.DB, scope string) error {
	var verdict string
	err := db.QueryRowContext(ctx, "PRAGMA quick_check("+scope+")").Scan(&verdict)
	if err == nil && verdict != "ok" {
		firstFault := strings.TrimPrefix(verdict, "*** in database main ***\n")
		return fmt.Errorf("%w: %q", errDamaged, firstFault)
	}
	return asDamage(err)
}

// checkOnOpening checks as much of a file of the given size as can be done at once.
func checkOnOpening(ctx context.Context, db *sql.DB, size int64) error {
	if size > fullCheckLimit {
		return checkPages(ctx, db, "records")
	}
	return checkPages(ctx, db, wholeFile)
}

// unusable says why the journal at path cannot be used and, if that is damage, what to do.
func unusable(path string, cause error) error {
	if errors.Is(cause, errDamaged) {
		return fmt.Errorf("cannot use %s: %w; restore a backup or, if only history is damaged, "+
			"save the schedule and its progress to a new state with 'belfry copy --no-history'", path, cause)
	}
	return fmt.Errorf("cannot use %s: %w", path, cause)
}

// asDamage marks an error by which SQLite tells of damage.
func asDamage(err error) error {
	code := resultCode(err)
	if (code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB) && !errors.Is(err, errDamaged) {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}

// resultCode returns SQLite's primary result code for err, or 0 if it is not SQLite's.
func resultCode(err error) int {
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		return cause.Code() & 0xff
	}
	return 0
}

// noteDamage returns err. If that tells of damage, nothing is written from then
// on: a write that follows a bad pointer could land on the schedule.
func (d *database) noteDamage(err error) error {
	err = asDamage(err)
	// A connection that was opened after the log was lost sees damage where there is none.
	if !errors.Is(err, errDamaged) || d.checkFiles() != nil {
		return err
	}
	err = unusable(d.file.name, err)
	if d.damage.CompareAndSwap(nil, &err) {
		d.stopUpkeep()
		slog.Error("nothing more is written to the state", "error", err)
	}
	return err
}

// damaged returns the damage that has been noted, or nil.
func (d *database) damaged() error {
	if damage := d.damage.Load(); damage != nil {
		return *damage
	}
	return nil
}
