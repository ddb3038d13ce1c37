package sqltarget

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

const receiptsTable = "countersign_receipts"

// createReceiptsSQL is part of what databases hold: later releases must work with this table.
const createReceiptsSQL = `CREATE TABLE IF NOT EXISTS countersign_receipts (
  marker text PRIMARY KEY,
  attempt integer NOT NULL,
  result text,
  written_at timestamptz NOT NULL DEFAULT now()
)`

var errNoReceipts = errors.New("the table countersign_receipts cannot be used; `countersign check` prints what an administrator must run")

// receiptsError marks the errors of a missing table, schema or privilege.
func receiptsError(err error) error {
	if hasCode(err, "42", "3F") {
		return fmt.Errorf("%w: %w", errNoReceipts, err)
	}
	return err
}

// withReceipts is transact for a function whose first statement uses the receipts. If that
// finds no table, nothing else has run, so the table is created and the function called again.
func (c *Client) withReceipts(ctx context.Context, m mode, do func(*conn) error) error {
	if err := c.transact(ctx, m, do); !errors.Is(err, errNoReceipts) || !hasCode(err, undefinedTable) {
		return err
	}
	if err := c.transact(ctx, readCommitted, (*conn).createReceipts); err != nil {
		return err
	}
	return c.transact(ctx, m, do)
}

func (c *conn) createReceipts() error {
	publications, err := c.publicationsOfNewTables()
	if err != nil {
		return err
	}
	if publications != "" {
		return fmt.Errorf("%w: it was not created, since that would stop the subscribers of the publication %s",
			errNoReceipts, publications)
	}
	// IF NOT EXISTS alone fails when two create the table at once.
	const lock = `SELECT pg_advisory_xact_lock(hashtext('countersign_receipts')); `
	if err := c.exec(lock + createReceiptsSQL); err != nil {
		return receiptsError(err)
	}
	return c.commit()
}

// publicationsOfNewTables names the publications that a new table in the current schema would join, or returns "".
// Their subscribers would lack the table, and stop at its first row.
func (c *conn) publicationsOfNewTables() (string, error) {
	server, err := c.queryRow(`SELECT to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL
		AS publishes_schemas`)
	if err != nil {
		return "", err
	}
	sql := `SELECT string_agg(quote_ident(pubname), ', ' ORDER BY pubname) AS names
		FROM pg_publication WHERE puballtables`
	if server["publishes_schemas"] == true { // From PostgreSQL 15 on.
		sql += ` OR oid IN (SELECT pnpubid FROM pg_publication_namespace
			JOIN pg_namespace n ON n.oid = pnnspid WHERE nspname = current_schema())`
	}
	row, err := c.queryRow(sql)
	names, _ := row["names"].(string)
	return names, err
}

// receiptsStatusSQL changes nothing. has_table_privilege is true of a list if any is held, so each is asked for.
const receiptsStatusSQL = `SELECT quote_ident(current_user) AS role, t IS NOT NULL AS exists,
		coalesce(quote_ident(current_schema()), 'public') AS schema,
		coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS may_create,
		has_table_privilege(t, 'SELECT') AND has_table_privilege(t, 'INSERT')
			AND has_table_privilege(t, 'UPDATE') AS may_use,
		(SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = t) AS home
	FROM to_regclass($1::text) AS t`

const publishedAdvice = `-- A new table joins the publication %s, and stops each subscriber that lacks it.
-- So run the CREATE TABLE on every subscriber first.
`

// CheckReceipts returns the SQL that an administrator must run before the role can keep receipts, or "".
func (c *Client) CheckReceipts(ctx context.Context) (setup string, _ error) {
	var status map[string]any
	var publications string
	err := c.inspect(ctx, func(tx *conn) (err error) {
		status, err = tx.queryRow(receiptsStatusSQL, receiptsTable)
		if err != nil {
			return err
		}
		publications, err = tx.publicationsOfNewTables()
		return err
	})
	const grant = "GRANT SELECT, INSERT, UPDATE ON %s TO %s;"
	switch exists := status["exists"] == true; {
	case err != nil, exists && status["may_use"] == true, !exists && status["may_create"] == true && publications == "":
		return "", err
	case exists:
		return fmt.Sprintf(grant, fmt.Sprint(status["home"], ".", receiptsTable), status["role"]), nil
	case publications != "":
		setup = fmt.Sprintf(publishedAdvice, publications)
	}
	name := fmt.Sprint(status["schema"], ".", receiptsTable)
	create := strings.Replace(createReceiptsSQL, receiptsTable, name, 1)
	return setup + create + ";\n" + fmt.Sprintf(grant, name, status["role"]), nil
}
