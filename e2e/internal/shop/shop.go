// Package shop is a PostgreSQL target for tests: a real database, behind a relay that fails where it is told to.
package shop

import (
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/embeddedpg"
	"github.com/countersign/countersign/internal/testing/pgrelay"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/internal/testing/porttest"
)

// Variable names the connection string in a system's configuration.
const Variable = "SHOP_DATABASE_URL"

// Decider chooses the fault for each statement. It is called from many goroutines.
type Decider func(pgrelay.Statement) pgrelay.Fault

// Shop is the database.
type Shop struct {
	// DB connects straight to it, as another writer would. DirectURL is its connection string.
	DB        *sqlx.DB
	DirectURL string

	t       testing.TB
	decide  atomic.Pointer[Decider]
	options embeddedpg.Options
	server  *embeddedpg.Server
}

// Add gives a system that has not started a shop, on the tests' shared server.
func Add(t testing.TB, sys *harness.System, schema string) *Shop {
	t.Helper()
	s := &Shop{t: t, DirectURL: pgtest.URL(t)}
	s.connect(sys, schema)
	return s
}

// AddCrashable is Add on a server of its own, with fsync on.
func AddCrashable(t testing.TB, sys *harness.System, schema string) *Shop {
	t.Helper()
	s := &Shop{t: t}
	port, err := porttest.Free()
	s.must(err)
	// Commits are asynchronous by default here, so a confirmed one survives a crash only if Countersign asks for that.
	settings := map[string]string{"synchronous_commit": "off", "wal_writer_delay": "10s", "max_connections": "300", "password_encryption": "md5"}
	s.options = embeddedpg.Options{Dir: harness.TempDir(t), TCPPort: port, Settings: settings}
	s.Restart()
	t.Cleanup(func() { _ = s.server.Stop() })
	s.DirectURL = s.server.TCPURL("postgres")
	s.connect(sys, schema)
	s.Exec(`CHECKPOINT`)
	return s
}

func (s *Shop) connect(sys *harness.System, schema string) {
	s.DB = sqlx.MustOpen("postgres", s.DirectURL)
	s.DB.SetMaxIdleConns(0) // None is then left over from before a crash.
	s.t.Cleanup(func() { _ = s.DB.Close() })
	s.Exec(schema)
	s.On(func(pgrelay.Statement) pgrelay.Fault { return pgrelay.None })
	address, err := url.Parse(s.DirectURL)
	s.must(err)
	relay, err := pgrelay.Start(address.Host, func(statement pgrelay.Statement) pgrelay.Fault { return (*s.decide.Load())(statement) })
	s.must(err)
	s.t.Cleanup(func() { _ = relay.Close() })
	address.Host = relay.Addr()
	sys.Env[Variable] = address.String()
}

// On replaces the Decider.
func (s *Shop) On(decide Decider) { s.decide.Store(&decide) }

// Crash stops the server at once, with no checkpoint.
func (s *Shop) Crash() { s.must(s.server.Crash()) }

// Restart starts the server at the same address, and waits until it has recovered.
func (s *Shop) Restart() {
	s.t.Helper()
	var err error
	s.server, err = embeddedpg.Start(s.t.Context(), s.options)
	s.must(err)
}

// BecomeStandby restarts the server as a standby, as in the middle of a failover. The result promotes it.
func (s *Shop) BecomeStandby() (promote func()) {
	s.t.Helper()
	s.Crash()
	s.must(os.WriteFile(filepath.Join(s.options.Dir, "cluster", "data", "standby.signal"), nil, 0o644))
	s.Restart()
	return func() { s.Exec(`SELECT pg_promote()`) }
}

// Exec runs SQL, from any goroutine.
func (s *Shop) Exec(sql string, args ...any) {
	s.t.Helper()
	if _, err := s.DB.Exec(sql, args...); err != nil {
		s.t.Errorf("%s: %v", sql, err)
	}
}

// Text runs a query that gives one value.
func (s *Shop) Text(query string, args ...any) (value string) {
	s.t.Helper()
	s.must(s.DB.Get(&value, query, args...))
	return value
}

// Want checks the one value that a query gives.
func (s *Shop) Want(want, query string, args ...any) {
	s.t.Helper()
	if got := s.Text(query, args...); got != want {
		s.t.Errorf("%s %v gives %s, want %s", query, args, got, want)
	}
}

func (s *Shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
