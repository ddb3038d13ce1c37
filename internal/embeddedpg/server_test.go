package embeddedpg

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/testing/porttest"
)

// testTimeout is generous because the machine may be loaded.
const testTimeout = 2 * time.Minute

func start(t *testing.T, opts Options) *Server {
	t.Helper()
	s, err := Start(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { _ = s.Stop() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error = %v, want one that mentions %q", err, part)
		}
	}
}

func wantValue(t *testing.T, address, query, want string) {
	t.Helper()
	db, err := sql.Open("postgres", address)
	must(t, err)
	defer db.Close()
	var got string
	must(t, db.QueryRow(query).Scan(&got))
	if got != want {
		t.Fatalf("%s = %q, want %q", query, got, want)
	}
}

func writeNote(t *testing.T, address string) {
	t.Helper()
	must(t, execute(t.Context(), address, "CREATE TABLE notes AS SELECT '政策证据冲突' AS text"))
}

func wantNote(t *testing.T, address string) {
	t.Helper()
	wantValue(t, address, "SELECT text FROM notes", "政策证据冲突")
}

func TestDataSurvivesARestartWhereverItLies(t *testing.T) {
	for name, dir := range map[string]string{
		"short": "d",
		"long":  strings.Repeat("long-folder-name/", 12),
		"odd":   "it's, a $dir & 数据",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			private := t.TempDir()
			must(t, os.Chmod(private, 0o700))
			opts := Options{Dir: filepath.Join(private, dir)}

			first := start(t, opts)
			writeNote(t, first.URL())
			must(t, first.Stop())
			if execute(t.Context(), first.URL(), "SELECT 1") == nil {
				t.Fatal("the server answers after Stop")
			}
			wantNote(t, start(t, opts).URL())

			for _, path := range []string{private, opts.Dir, filepath.Join(opts.Dir, clusterDir)} {
				info, err := os.Stat(path)
				must(t, err)
				if info.Mode().Perm() != 0o700 {
					t.Errorf("%s has mode %v, want it private", path, info.Mode())
				}
			}
		})
	}
}

func TestByDefaultItIsDurableAndOffTheNetwork(t *testing.T) {
	t.Parallel()
	s := start(t, Options{Dir: t.TempDir()})
	for _, setting := range []string{"fsync", "synchronous_commit", "full_page_writes", "data_checksums"} {
		wantValue(t, s.URL(), "SHOW "+setting, "on")
	}
	wantValue(t, s.URL(), "SHOW listen_addresses", "")
	wantValue(t, s.URL(), "SHOW server_encoding", "UTF8")
}

func TestTheLogHoldsNoRowContent(t *testing.T) {
	t.Parallel()
	s := start(t, Options{Dir: t.TempDir()})
	err := execute(t.Context(), s.URL(), "CREATE TABLE t (v text UNIQUE); INSERT INTO t VALUES ('secret'), ('secret')")
	wantError(t, err, "duplicate key")
	log, err := os.ReadFile(s.path(logFile))
	must(t, err)
	if !strings.Contains(string(log), "duplicate key") || strings.Contains(string(log), "secret") {
		t.Fatalf("want the error logged without its values, got:\n%s", log)
	}
}

func TestACommitSurvivesACrashAndTheTCPAddressStays(t *testing.T) {
	t.Parallel()
	port, err := porttest.Free()
	must(t, err)
	opts := Options{Dir: t.TempDir(), TCPPort: port}

	first := start(t, opts)
	address := first.TCPURL("postgres")
	writeNote(t, address)
	must(t, first.Crash())
	second := start(t, opts)
	wantNote(t, address)

	log, err := os.ReadFile(second.path(logFile))
	must(t, err)
	if !strings.Contains(string(log), "automatic recovery") {
		t.Errorf("Crash was a clean stop:\n%s", log)
	}
	wrong, err := url.Parse(address)
	must(t, err)
	wrong.User = url.UserPassword(superuser, "wrong")
	wantError(t, execute(t.Context(), wrong.String(), "SELECT 1"), "password authentication failed")
}

func TestASecondStartIsRefusedAndHarmless(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	first := start(t, opts)
	_, err := Start(t.Context(), opts)
	if !errors.Is(err, ErrInUse) {
		t.Fatalf("error = %v, want ErrInUse", err)
	}
	wantError(t, err, opts.Dir)
	writeNote(t, first.URL())
}

func TestABadSettingIsReportedAndFreesTheDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, err := Start(t.Context(), Options{Dir: dir, Settings: map[string]string{"no_such_setting": "1"}})
	wantError(t, err, "no_such_setting", logFile)
	s := start(t, Options{Dir: dir, Settings: map[string]string{"work_mem": "7MB"}})
	wantValue(t, s.URL(), "SHOW work_mem", "7MB")
}

func TestAnInterruptedCreationStartsOver(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		defer cancel()
		_ = poll(ctx, testTimeout, func() (bool, error) {
			_, err := os.Stat(filepath.Join(opts.Dir, clusterDir, stagingDir, "PG_VERSION"))
			return err == nil, err
		})
	}()
	if _, err := Start(ctx, opts); !errors.Is(err, context.Canceled) {
		t.Fatalf("error = %v, want context.Canceled", err)
	}
	writeNote(t, start(t, opts).URL())
}

func TestAttachUsesARunningServerAndLeavesIt(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	owner := startOwner(t, opts.Dir, nil)
	guest, err := Attach(t.Context(), opts)
	must(t, err)
	writeNote(t, guest.URL())
	must(t, guest.Stop())
	wantNote(t, owner.url)
}

func TestAttachesWithNoServerTakeTurns(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	results := make(chan error)
	for range 3 {
		go func() {
			s, err := Attach(t.Context(), opts)
			if err == nil {
				err = execute(t.Context(), s.URL(), "CREATE TABLE IF NOT EXISTS visits (); INSERT INTO visits DEFAULT VALUES")
				err = errors.Join(err, s.Stop())
			}
			results <- err
		}()
	}
	must(t, errors.Join(<-results, <-results, <-results))
	wantValue(t, start(t, opts).URL(), "SELECT count(*) FROM visits", "3")
}

func TestAVariableThatKeepsTheDriverAwayIsNamed(t *testing.T) {
	for name, value := range map[string]string{"PGHOSTADDR": "127.0.0.1", "PGGSSENCMODE": "disable"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			_, err := Start(t.Context(), Options{Dir: t.TempDir()})
			wantError(t, err, name, "unset it")
		})
	}
}
