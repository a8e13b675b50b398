package pg

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// defaultSchema holds the tables, unless the address has a search_path.
const defaultSchema = "belfry"

// placedAsAsked is a row of belfry_versions in each schema that was created
// where its address said. The first release could end up in another.
const placedAsAsked = "address"

var (
	// schemaName leaves room for what River appends to name a notification channel.
	schemaName = lazy.Regexp(`^[a-z_][a-z0-9_]{0,39}$`)
	// optionWord matches an argument in libpq's options, where a backslash escapes a space.
	optionWord = lazy.Regexp(`(?s)(?:\\.|\S)+`)
	// searchPathOption matches each spelling of the argument, once a lone -c is joined to it.
	searchPathOption = lazy.Regexp(`(?is)^(?:-c ?|--)search[_-]path=(.*)`)
)

// A schemaChoice is the schema that an address asks for, and how it does so.
type schemaChoice struct {
	name                   string
	byParameter, byOptions bool // neither, for the default
}

// takeSchema removes the search_path from params and from their options, and
// returns its first schema: the one in which PostgreSQL would create tables.
func takeSchema(params parameters) (schemaChoice, error) {
	inOptions, otherOptions := cutSearchPath(params.take("options"))
	if otherOptions != "" {
		params["options"] = otherOptions
	}
	path := params.take("search_path")
	choice := schemaChoice{name: defaultSchema, byParameter: path != "", byOptions: path == "" && inOptions != ""}
	if choice.byOptions {
		path = inOptions
	}
	if path == "" {
		return choice, nil
	}
	first, _, _ := strings.Cut(path, ",")
	first = strings.TrimSpace(first)
	choice.name = strings.ToLower(first)
	if strings.HasPrefix(first, `"`) {
		choice.name = strings.Trim(first, `"`)
	}
	if !schemaName().MatchString(choice.name) {
		return choice, errors.New("search_path must start with a schema's name, in at most 40 lower-case letters, digits and underscores")
	}
	return choice, nil
}

// cutSearchPath returns the last search_path in libpq's options, and the other options.
func cutSearchPath(options string) (path, others string) {
	var kept []string
	words := optionWord().FindAllString(options, -1)
	for i := 0; i < len(words); i++ {
		option := words[i]
		if option == "-c" && i+1 < len(words) {
			i++
			option += " " + words[i]
		}
		match := searchPathOption().FindStringSubmatch(option)
		if match != nil {
			path = strings.ReplaceAll(match[1], `\`, "")
		} else {
			kept = append(kept, option)
		}
	}
	return path, strings.Join(kept, " ")
}

// checkNothingLeftBehind refuses to start an empty state while the first release
// may have stored this address's jobs in another schema. That release ignored a
// search_path within options, and behind a pooler it used the role's own.
func (c schemaChoice) checkNothingLeftBehind(ctx context.Context, conn *pgx.Conn) error {
	var exists, inUse bool
	var other string
	err := conn.QueryRow(ctx, `SELECT `+schemaExists+`, `+schemaInUse+`, coalesce(current_schema(), '')`, c.name).Scan(&exists, &inUse, &other)
	if err != nil || inUse {
		return err
	}
	if c.byOptions {
		other = defaultSchema
	}
	jobs, cluster, err := firstReleaseState(ctx, conn, other)
	switch {
	case err != nil || !jobs:
		return err
	case !c.byParameter:
		return fmt.Errorf("schema %s is empty, and an earlier belfry may have kept this address's jobs in schema %s: "+
			"add search_path=%[2]s to the address to go on with those, or search_path=%[1]s to start afresh", c.name, other)
	case exists && !cluster: // behind a pooler it created the schema, and never got as far as a cluster
		return fmt.Errorf("schema %s is empty, and an earlier belfry may have kept this address's jobs in schema %s: "+
			"write search_path=%[2]s in the address to go on with those, or drop the empty schema to start afresh", c.name, other)
	}
	return nil
}

// firstReleaseState reports whether a schema holds a state that the first release
// created and that this role can read, and whether that is a cluster's.
func firstReleaseState(ctx context.Context, conn *pgx.Conn, schema string) (found, cluster bool, err error) {
	err = conn.QueryRow(ctx, `SELECT count(*) = 2 FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
		WHERE nspname = $1 AND relname IN ('belfry_versions', 'records')
			AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(pg_class.oid, 'SELECT')`, schema).Scan(&found)
	if err != nil || !found {
		return false, false, err
	}
	query := fmt.Sprintf(`SELECT EXISTS (SELECT FROM %s) AND NOT EXISTS (SELECT FROM %s WHERE part = $1), EXISTS (SELECT FROM %[2]s WHERE part = $2)`,
		quote(schema, "records"), quote(schema, "belfry_versions"))
	err = conn.QueryRow(ctx, query, placedAsAsked, Cluster).Scan(&found, &cluster)
	return found, cluster, err
}

// Conditions on the schema named $1.
const (
	schemaExists = `EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`
	schemaInUse  = `EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'belfry_versions')`
)

// InUse reports whether belfry has created its tables in the schema.
func (p *Pool) InUse(ctx context.Context) (inUse bool, err error) {
	err = p.QueryRow(ctx, `SELECT `+schemaInUse, p.Schema).Scan(&inUse)
	return inUse, err
}

// createSchema creates only what is missing: IF NOT EXISTS would need the right
// to create it even so.
func (p *Pool) createSchema(ctx context.Context, tx pgx.Tx) error {
	var exists, inUse bool
	err := tx.QueryRow(ctx, `SELECT `+schemaExists+`, `+schemaInUse, p.Schema).Scan(&exists, &inUse)
	if err != nil || inUse {
		return err
	}
	if !exists {
		if _, err := tx.Exec(ctx, "CREATE SCHEMA "+quote(p.Schema)); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `CREATE TABLE belfry_versions (part text PRIMARY KEY, version int NOT NULL);
		INSERT INTO belfry_versions VALUES ('`+placedAsAsked+`', 1)`)
	return err
}
