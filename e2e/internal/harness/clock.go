package harness

import (
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// All of the product's shared time is PostgreSQL's statement_timestamp(). A test's database looks for that function
// in the schema test_clock before it looks among the built-in ones. That schema does not exist until Advance is called.
const searchPath = "public, test_clock, pg_catalog"

// prepareClock must run before anything else connects.
func (s *System) prepareClock() {
	s.t.Helper()
	db, err := sqlx.Open("postgres", s.databaseURL)
	must(s.t, err)
	defer db.Close()
	_, err = db.Exec(`DO $$ BEGIN
		EXECUTE format('ALTER DATABASE %I SET search_path = ` + searchPath + `', current_database());
	END $$`)
	must(s.t, err)
}

// Advance moves the database's clock, which then runs on. Leases, deadlines, expiries and sign-ins follow it.
// A request's timeout does not, nor does the target's clock or the sign-in provider's.
//
// The replicas' heartbeats keep up, as they would if the time really passed. Once a test has killed or frozen one,
// they do not: each replica then looks as if it had been silent for that long, until its next heartbeat.
func (s *System) Advance(by time.Duration) {
	s.t.Helper()
	s.clockOffset += by
	statements := fmt.Sprintf(moveClock, s.clockOffset.Microseconds())
	if !s.silencedOne.Load() {
		statements = fmt.Sprintf(moveHeartbeats, by.Microseconds()) + statements
	}
	s.Tamper(statements) // They are one transaction.
}

const moveClock = `
	CREATE SCHEMA IF NOT EXISTS test_clock;
	CREATE OR REPLACE FUNCTION test_clock.statement_timestamp() RETURNS timestamptz LANGUAGE sql STABLE
	AS $$ SELECT pg_catalog.statement_timestamp() + interval '%d microseconds' $$;`

// The lock makes a heartbeat that comes meanwhile wait for the new clock.
const moveHeartbeats = `
	LOCK TABLE replicas IN EXCLUSIVE MODE;
	UPDATE replicas SET seen_at = seen_at + interval '%d microseconds' WHERE NOT stopped;`
