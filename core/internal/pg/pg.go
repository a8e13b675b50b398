// Package pg connects to belfry's schema in a PostgreSQL database, and keeps
// that schema up to date. Its errors never hold a password.
package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// defaultSchema holds the tables, unless the address has a search_path.
const defaultSchema = "belfry"

// deadAfter is how long a connection outlasts a server that has vanished without
// a word, as in a failover. The system's default is a quarter of an hour.
const deadAfter = 15 * time.Second

// schemaName leaves room for what is appended to name a notification channel.
var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,39}$`)

// session is run on each new connection.
const session = `
	-- A frozen process gives up its locks.
	SET idle_in_transaction_session_timeout = '5s';
	-- The server drops one that has vanished or stopped reading, whose unread
	-- notifications would otherwise pile up until nobody could send one.
	SET tcp_user_timeout = '15s';
	SET tcp_keepalives_idle = '15s';
	-- What is acknowledged must survive a crash.
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET default_transaction_isolation = 'read committed';
	-- Tables that fill and empty within a second defeat the planner's statistics.
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET jit = off;`

// Connect returns a pool whose connections find their tables in belfry's
// schema. The address is a URL, or libpq's keywords and values.
func Connect(ctx context.Context, address string) (*pgxpool.Pool, error) {
	config, err := parse(address)
	if err != nil {
		return nil, err
	}
	params := config.ConnConfig.RuntimeParams
	params["search_path"] = cmp.Or(params["search_path"], defaultSchema)
	params["application_name"] = cmp.Or(params["application_name"], "belfry")
	if !schemaName.MatchString(params["search_path"]) {
		return nil, errors.New("search_path must name one schema, in at most 40 lower-case letters, digits and underscores")
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	dialer := net.Dialer{
		Timeout: config.ConnConfig.ConnectTimeout, Control: limitRetransmission,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: deadAfter / 3, Interval: deadAfter / 3, Count: 2},
	}
	config.ConnConfig.DialFunc = dialer.DialContext
	if !strings.Contains(address, "pool_max_conns") {
		config.MaxConns = 10
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, session)
		return err
	}
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

// parse keeps a parser's complaints to itself where they could quote a password.
func parse(address string) (*pgxpool.Config, error) {
	const malformed = "the PostgreSQL address is not of the form postgres://user:password@host:port/database; percent-encode any @ : / ? # or % in the password"
	isURL := strings.Contains(address, "://")
	if u, err := url.Parse(address); isURL && (err != nil || passwordSpilled(u)) {
		return nil, errors.New(malformed)
	}
	config, err := pgxpool.ParseConfig(address)
	if cause := errors.Unwrap(err); cause != nil && isURL {
		return nil, fmt.Errorf("the PostgreSQL address has a bad setting: %w", cause)
	} else if err != nil {
		return nil, errors.New(malformed)
	}
	return config, nil
}

// passwordSpilled reports that what was meant as the user's part was read as something else.
func passwordSpilled(u *url.URL) bool {
	firstSetting, _, _ := strings.Cut(u.RawQuery, "=")
	return strings.Contains(u.Path+firstSetting+u.Fragment, "@")
}

// Schema returns the name of the schema that db uses.
func Schema(db *pgxpool.Pool) string { return db.Config().ConnConfig.RuntimeParams["search_path"] }

// Dial opens a connection like db's that the caller owns, for session locks and LISTEN.
func Dial(ctx context.Context, db *pgxpool.Pool) (*pgx.Conn, error) {
	config := db.Config()
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if err := config.AfterConnect(ctx, conn); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}
