// Package pgtest gives each test a database of its own in a real PostgreSQL.
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
package pgtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/lib/pq" // the "postgres" driver

	"github.com/countersign/countersign/internal/embeddedpg"
	"github.com/countersign/countersign/internal/testing/porttest"
)

// settings trade durability against a power cut, which no test has, for speed.
var settings = map[string]string{
	"fsync":            "off",
	"full_page_writes": "off",
	"max_connections":  "1000",
	// SCRAM spends tens of milliseconds on each connection under the race detector.
	"password_encryption": "md5",
}

// Server is a PostgreSQL for tests, in a temporary directory.
type Server struct {
	dir      string
	postgres *embeddedpg.Server
}

// Start starts a server. It tries several ports, since another program can take a free one first.
func Start() (*Server, error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir}
	for range 3 {
		opts := embeddedpg.Options{Dir: dir, Settings: settings}
		if opts.TCPPort, err = porttest.Free(); err != nil {
			break
		}
		if s.postgres, err = embeddedpg.Start(context.Background(), opts); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, os.RemoveAll(dir))
}

// URL is the server's address, for MainOn.
func (s *Server) URL() string { return s.postgres.TCPURL("postgres") }

// Stop stops the server and deletes its data.
func (s *Server) Stop() error { return errors.Join(s.postgres.Stop(), os.RemoveAll(s.dir)) }

var (
	serverURL = func() (string, error) { return "", errors.New("TestMain must call pgtest.Main") }
	databases atomic.Int64
)

// Main runs the tests and returns their exit status. The first call of URL
// starts one server for the test binary; Main stops and deletes it.
func Main(m *testing.M) int {
	var server *Server
	serverURL = sync.OnceValues(func() (address string, err error) {
		if server, err = Start(); err != nil {
			return "", err
		}
		return server.URL(), nil
	})
	status := m.Run()
	if server != nil {
		if err := server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			return 1
		}
	}
	return status
}

// MainOn is Main on a Server that another process runs, and that other test binaries may share.
func MainOn(m *testing.M, address string) int {
	serverURL = func() (string, error) { return address, nil }
	return m.Run()
}

// URL creates an empty database, dropped when the test ends, and returns
// postgres://USER:PASSWORD@127.0.0.1:PORT/NAME?sslmode=disable for it.
func URL(t testing.TB) string {
	t.Helper()
	return CopyOf(t, "template0")
}

// CopyOf is URL for a copy of another database on the server.
func CopyOf(t testing.TB, template string) string {
	t.Helper()
	server, name := URLOf(t, "postgres"), fmt.Sprintf("test_%d_%d", os.Getpid(), databases.Add(1))
	execute(t, server, "CREATE DATABASE "+name+" TEMPLATE "+template)
	t.Cleanup(func() { execute(t, server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") })
	return URLOf(t, name)
}

// URLOf returns the address that a database has on the server, whether or not it exists.
func URLOf(t testing.TB, name string) string {
	t.Helper()
	server, err := serverURL()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	address.Path = "/" + name
	return address.String()
}

func execute(t testing.TB, server, statement string) {
	t.Helper()
	db, err := sql.Open("postgres", server)
	if err == nil {
		_, err = db.Exec(statement)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatalf("pgtest: %s: %v", statement, err)
	}
}
