package contender

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// A database is on the scratch PostgreSQL, for the life of one scheduler.
type database struct {
	server, name string
	url          *url.URL
}

// createDatabase makes a database in which the server waits for syncDelay before
// each flush of its log. Commits that arrive meanwhile share that flush, as they
// would on a slow disk.
func createDatabase(server string, syncDelay time.Duration) (*database, error) {
	address, err := url.Parse(server)
	if err != nil {
		return nil, err
	}
	d := &database{server: server, name: "bench" + strings.ToLower(rand.Text()), url: address}
	address.Path = "/" + d.name
	return d, d.execute(
		"CREATE DATABASE "+d.name,
		"ALTER DATABASE "+d.name+" SET commit_siblings = 0",
		fmt.Sprintf("ALTER DATABASE %s SET commit_delay = %d", d.name, syncDelay.Microseconds()),
	)
}

func (d *database) drop() error {
	if d == nil {
		return nil
	}
	return d.execute("DROP DATABASE " + d.name + " WITH (FORCE)")
}

func (d *database) execute(statements ...string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, d.server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
