package harness

import (
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

// DB connects straight to the system's database, whatever Env says.
func (s *System) DB() *sqlx.DB {
	s.t.Helper()
	if s.db == nil {
		db, err := sqlx.Open("postgres", s.databaseURL)
		must(s.t, err)
		s.t.Cleanup(func() { _ = db.Close() })
		s.db = db
	}
	return s.db
}

// Count runs a query that gives one number.
func (s *System) Count(query string, args ...any) int {
	s.t.Helper()
	var n int
	must(s.t, s.DB().Get(&n, query, args...))
	return n
}

// CountOperations counts those in these states, or all if none is given, whichever agent's they are.
func (s *System) CountOperations(states ...string) int {
	s.t.Helper()
	return s.Count(`SELECT count(*) FROM operations WHERE coalesce(state = ANY($1), true)`, pq.Array(states))
}

// AwaitRewrite waits until an operation has been stored a second time.
// That is the only sign of a timer or a sweep that found nothing to change.
func (s *System) AwaitRewrite(op Operation) {
	s.t.Helper()
	Eventually(s.t, op.OperationID+" to be stored again", func() bool {
		return s.Count(`SELECT version FROM operations WHERE id = $1`, op.ID) > 1
	})
}

// Tamper runs SQL, to bring about what no user could.
func (s *System) Tamper(statements string, args ...any) {
	s.t.Helper()
	if _, err := s.DB().Exec(statements, args...); err != nil {
		s.t.Fatalf("%s: %v", statements, err)
	}
}

// Stores reports whether any row of any table holds text, as text or as bytes.
func (s *System) Stores(text string) bool {
	s.t.Helper()
	var tables []string
	must(s.t, s.DB().Select(&tables, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`))
	if len(tables) == 0 {
		s.t.Fatal("the database has no tables")
	}
	for i, table := range tables {
		tables[i] = `SELECT r::text FROM ` + pq.QuoteIdentifier(table) + ` r`
	}
	return s.Count(`SELECT count(*) FROM (`+strings.Join(tables, " UNION ALL ")+`) AS everything (line)
		WHERE strpos(line, $1) > 0 OR strpos(line, encode(convert_to($1, 'UTF8'), 'hex')) > 0`, text) > 0
}
