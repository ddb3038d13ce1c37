package harness

import (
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
