package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	_ "github.com/lib/pq"

	"github.com/countersign/countersign/internal/embeddedpg"
	"github.com/countersign/countersign/internal/testing/porttest"
)

// rig is what every engine shares: the database server and the sink.
type rig struct {
	dir, binary, version string
	// self is this program, which is also each peer and the MCP server.
	self     string
	postgres *embeddedpg.Server
	sink     *httptest.Server
	received atomic.Int64
	// arrivals gets the time of each request at the sink, if anyone is listening.
	arrivals  chan time.Time
	databases int
	// relay, if there is one, is each new engine's way to the database.
	relay *relay
}

var client = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func newRig(ctx context.Context) (r *rig, err error) {
	r = &rig{arrivals: make(chan time.Time, 1)}
	r.sink = httptest.NewServer(http.HandlerFunc(r.receive))
	r.dir, err = os.MkdirTemp("", "countersign-bench-")
	if err != nil {
		return r, err
	}
	r.self, err = os.Executable()
	if err != nil {
		return r, err
	}
	r.binary = filepath.Join(r.dir, "countersign")
	if out, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", r.binary, "./cmd/countersign").CombinedOutput(); err != nil {
		return r, fmt.Errorf("build: %w: %s", err, out)
	}
	settings := map[string]string{"fsync": "on", "synchronous_commit": "on", "shared_buffers": "1GB", "max_wal_size": "8GB", "max_connections": "100"}
	if strings.Contains(*only, "profile") {
		settings["shared_preload_libraries"], settings["pg_stat_statements.track_planning"] = "pg_stat_statements", "on"
	}
	if *only == "pages" {
		// Storing the history then writes no WAL. Commits are as durable as before.
		settings["wal_level"], settings["max_wal_senders"] = "minimal", "0"
	}
	port, err := porttest.Free()
	if err != nil {
		return r, err
	}
	r.postgres, err = embeddedpg.Start(ctx, embeddedpg.Options{Dir: filepath.Join(r.dir, "postgres"), TCPPort: port, Settings: settings})
	if err != nil {
		return r, err
	}
	return r, r.withAdmin(func(db *sql.DB) error { return db.QueryRowContext(ctx, `SHOW server_version`).Scan(&r.version) })
}

// buildOf returns the binary of an engine that is a build of Countersign, or "".
func (r *rig) buildOf(engine string) string {
	if engine == "countersign" {
		return r.binary
	} else if filepath.IsAbs(engine) {
		return engine
	}
	return ""
}

func (r *rig) receive(w http.ResponseWriter, request *http.Request) {
	select {
	case r.arrivals <- time.Now():
	default:
	}
	_, _ = io.Copy(io.Discard, request.Body)
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"id":%d}`, r.received.Add(1))
}

func (r *rig) close() {
	r.sink.Close()
	if r.postgres != nil {
		_ = r.postgres.Stop()
	}
	_ = os.RemoveAll(r.dir)
}

func (r *rig) withAdmin(fn func(*sql.DB) error) error {
	db, err := sql.Open("postgres", r.postgres.TCPURL("postgres"))
	if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
}

// engine is one contender, running in a process of its own on a new database.
type engine struct {
	url, readyPath string
	// submit returns what approves the operation.
	submit func(ctx context.Context, id string) (approve func() error, err error)
	// recorded counts the operations whose result is stored.
	recorded string

	db      *sql.DB
	process *exec.Cmd
	cleanUp []func()
}

func (r *rig) newEngine(ctx context.Context) (e *engine, databaseURL string, err error) {
	port, err := porttest.Free()
	if err != nil {
		return nil, "", err
	}
	r.databases++
	name := fmt.Sprintf("bench%d", r.databases)
	admin := func(statement string) error {
		return r.withAdmin(func(db *sql.DB) error { _, err := db.ExecContext(ctx, statement); return err })
	}
	if err := admin("CREATE DATABASE " + name); err != nil {
		return nil, "", err
	}
	e, databaseURL = &engine{url: fmt.Sprintf("http://127.0.0.1:%d", port), readyPath: "/readyz"}, r.postgres.TCPURL(name)
	// Dropping it keeps its vacuuming out of the next engine's time.
	e.cleanUp = append(e.cleanUp, func() { _ = e.db.Close(); _ = admin("DROP DATABASE " + name + " WITH (FORCE)") })
	e.db, err = sql.Open("postgres", databaseURL)
	if r.relay != nil {
		through, _ := url.Parse(databaseURL)
		through.Host = r.relay.Addr().String()
		databaseURL = through.String()
	}
	return e, databaseURL, err
}

// launch starts the engine's process, with its log in a file, and waits until it is ready.
func (e *engine) launch(ctx context.Context, dir, program string, args ...string) error {
	log, err := os.CreateTemp(dir, "log")
	if err != nil {
		return err
	}
	e.process = exec.CommandContext(ctx, program, args...)
	e.process.Stderr = log
	if err := errors.Join(e.process.Start(), log.Close()); err != nil {
		return err
	}
	e.cleanUp = append(e.cleanUp, func() { _ = e.process.Process.Signal(syscall.SIGTERM); _ = e.process.Wait() })
	for range 600 {
		_, err = call(ctx, http.MethodGet, e.url+e.readyPath, "", nil)
		if err == nil {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("%w: %s", err, said)
}

func (e *engine) stop() {
	for i := len(e.cleanUp) - 1; i >= 0; i-- {
		e.cleanUp[i]()
	}
}

func (e *engine) address() string { return strings.TrimPrefix(e.url, "http://") }

func call(ctx context.Context, method, url, body string, header http.Header) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %s %.300s", method, url, response.Status, answer)
	}
	return answer, err
}

// intent is the body that every engine is sent.
func intent(id string) string {
	return `{"operation_id":"` + id + `","tool":"create_ticket","params":{"queue":"it","title":"Printer ` + id + ` is out of paper"}}`
}
