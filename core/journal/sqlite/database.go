package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/belfry-scheduler/belfry/core/internal/format"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

const (
	readerOptions = "mode=ro&_busy_timeout=5000"
	// The writer's cache has SQLite's small default size, as history would fill any larger one
	// with pages that are not read again. It grows to 32 MiB only to hold a commit's own pages.
	writerOptions = "mode=rw&_busy_timeout=5000&_txlock=immediate&_synchronous=FULL" +
		"&_pragma=fullfsync(1)&_pragma=cache_spill(-32768)&_pragma=temp_store(MEMORY)" +
		"&_pragma=wal_autocheckpoint(4096)&_pragma=journal_size_limit(33554432)"
	exclusiveOptions = "mode=rw&_txlock=exclusive&_pragma=locking_mode(EXCLUSIVE)&_pragma=fullfsync(1)"

	readers = 4
)

// What SQLite appends to a database's path to name its write-ahead log, and that log's index.
const (
	logSuffix   = "-wal"
	indexSuffix = "-shm"
)

// A database is the connections to one file.
type database struct {
	file  *heldFile
	files []knownFile // the file, its log and the log's index

	reader, writer *sql.DB
	// anchor is one read-only connection that stays open. It keeps SQLite from
	// removing the log, and can still read everything once the files are deleted.
	anchor     *sql.DB
	statements statements
	damage     atomic.Pointer[error]
	sealOnExit bool // it is a copy to which nothing has been committed

	pruner      *tables.Pruner
	startUpkeep func() // at the first commit, so that those who only read pay nothing
	stopUpkeep  context.CancelFunc
	upkeep      sync.WaitGroup
}

// openDatabase takes over file, and closes it if it fails.
func openDatabase(ctx context.Context, file *heldFile, limits tables.Limits) (*database, error) {
	d := &database{
		file:   file,
		reader: connect(file.path, readerOptions, readers),
		writer: connect(file.path, writerOptions, 1),
		anchor: connect(file.path, readerOptions, 1),
	}
	background, stop := context.WithCancel(context.Background())
	d.stopUpkeep = stop
	d.startUpkeep = sync.OnceFunc(func() { d.upkeep.Go(func() { d.keepUp(background) }) })
	d.pruner = tables.NewSQLitePruner(d.reader, d.writer, limits)
	if err := d.setUp(ctx); err != nil {
		_ = d.close() // err says more
		return nil, err
	}
	return d, nil
}

// connect returns a pool that opens its connections as they are needed.
func connect(path, options string, connections int) *sql.DB {
	escaped := (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).EscapedPath()
	db, _ := sql.Open("sqlite", "file:"+escaped+"?"+options) // it fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	return db
}

// disconnect closes db's idle connections. The next statement opens a new one.
func disconnect(db *sql.DB) {
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(readers)
}

func (d *database) setUp(ctx context.Context) error {
	sealed := isSealed(d.file)
	if sealed {
		if err := removeLog(d.file.path); err != nil {
			return err
		}
	}
	stored, err := readFormat(ctx, d.reader)
	if err != nil {
		return err
	}
	if err := checkOnOpening(ctx, d.reader, d.file.info.Size()); err != nil {
		return err
	}
	// SQLite gives the files beside it the same mode.
	if err := d.file.makePrivate(); err != nil {
		return err
	}
	if err := d.bringUpToDate(ctx, stored); err != nil {
		return err
	}
	d.sealOnExit = sealed
	if err := d.statements.prepare(ctx, d.writer); err != nil {
		return err
	}
	return d.rememberFiles()
}

// bringUpToDate puts a database of the stored format in WAL mode, and in the latest format.
func (d *database) bringUpToDate(ctx context.Context, stored int) error {
	if err := useLog(ctx, d.writer); err != nil {
		return err
	}
	switch stored {
	case format.Latest:
		return nil
	case 0:
		return migrate(ctx, d.writer, stored)
	}
	disconnect(d.reader)
	disconnect(d.writer)
	return migrateAlone(ctx, d.file.path, stored)
}

// useLog puts a database in WAL mode, if it is not. The switch writes one page, and
// needs no rollback file, which a crash would leave for a read-only connection to trip on.
func useLog(ctx context.Context, writer *sql.DB) error {
	var mode string
	err := writer.QueryRowContext(ctx, "PRAGMA journal_mode").Scan(&mode)
	if err == nil && mode != "wal" {
		_, err = writer.ExecContext(ctx, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL")
	}
	return err
}

func (d *database) rememberFiles() error {
	for _, db := range []*sql.DB{d.writer, d.anchor} {
		// A connection opens the log at its first read.
		if _, err := db.Exec("SELECT count(*) FROM sqlite_schema"); err != nil {
			return err
		}
	}
	d.files = []knownFile{{d.file.name, d.file.info}}
	for _, suffix := range []string{logSuffix, indexSuffix} {
		file, err := know(d.file.path + suffix)
		if err != nil {
			return err
		}
		d.files = append(d.files, file)
	}
	return nil
}

// keepUp checks the pages that opening left out, and then prunes history.
func (d *database) keepUp(ctx context.Context) {
	if d.file.info.Size() > fullCheckLimit {
		_ = d.noteDamage(checkPages(ctx, d.reader, wholeFile)) // any other fault, the pruner meets too
	}
	d.pruner.Run(ctx, func(err error) { slog.Warn("history could not be pruned", "error", d.noteDamage(err)) })
}

// close folds the log into the file, which only the last connection does, and only if it can write.
func (d *database) close() error {
	defer d.file.close()
	d.stopUpkeep()
	d.upkeep.Wait()
	if d.checkFiles() != nil { // the log may not belong to what is in the file now
		return errors.Join(d.writer.Close(), d.reader.Close(), d.anchor.Close())
	}
	err := errors.Join(d.reader.Close(), d.anchor.Close())
	if d.sealOnExit {
		_ = seal(d.writer) // it fails while another program reads the file, which is whole even so
	}
	return errors.Join(err, d.writer.Close())
}
