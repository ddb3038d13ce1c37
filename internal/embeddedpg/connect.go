package embeddedpg

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lib/pq"
)

const (
	superuser    = "countersign"
	urlFile      = "url"
	passwordFile = "password"
	// maxSocketPath is macOS's limit; Linux allows four bytes more.
	maxSocketPath = 103
)

// TCPURL is the connection string for a database over Options.TCPPort. It
// stays the same across restarts on the same directory and port.
func (s *Server) TCPURL(database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, s.password),
		Host:     "127.0.0.1:" + strconv.Itoa(s.opts.TCPPort),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// port names the socket even when no TCP port is open.
func (s *Server) port() int { return cmp.Or(s.opts.TCPPort, 5432) }

func socketURL(dir string, port int) string {
	query := url.Values{"host": {dir}, "port": {strconv.Itoa(port)}, "user": {superuser}, "sslmode": {"disable"}}
	return "postgres:///postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// socketDir returns a name for the socket's folder that a client can dial: its
// own, or a private link to it if that is too long or would read as a list of hosts.
func (s *Server) socketDir() (string, error) {
	dir := s.path(clusterDir)
	if len(dir+"/.s.PGSQL.65535") <= maxSocketPath && !strings.Contains(dir, ",") {
		return dir, nil
	}
	// Not os.TempDir, which can itself be too long.
	short, err := os.MkdirTemp("/tmp", "countersign-socket-")
	if err != nil {
		return "", err
	}
	s.onStop(func() { _ = os.RemoveAll(short) })
	link := filepath.Join(short, clusterDir)
	return link, os.Symlink(dir, link)
}

// join points s at the server that another process runs.
func (s *Server) join(ctx context.Context) error {
	published, err := os.ReadFile(s.path(urlFile))
	if err == nil {
		s.url = string(published)
		err = execute(ctx, s.url, "SELECT 1")
	}
	if err != nil {
		return fmt.Errorf("%w in %s, but it cannot be reached: %w", ErrInUse, s.opts.Dir, err)
	}
	return nil
}

// setPassword makes TCP logins possible; until it runs, none can succeed.
func (s *Server) setPassword(ctx context.Context) error {
	password, err := os.ReadFile(s.path(passwordFile))
	if errors.Is(err, fs.ErrNotExist) {
		password = []byte(rand.Text())
		err = os.WriteFile(s.path(passwordFile), password, 0o600)
	}
	if err != nil {
		return err
	}
	s.password = string(password)
	return execute(ctx, s.url, "ALTER ROLE "+superuser+" PASSWORD "+pq.QuoteLiteral(s.password))
}

// checkEnvironment refuses PG* variables that keep the driver from our socket, which would look like a slow start.
func checkEnvironment() error {
	if os.Getenv("PGHOSTADDR") != "" {
		return errors.New("PGHOSTADDR would send its connections to another server; unset it")
	}
	if _, err := pq.NewConfig("host=/ sslmode=disable"); err != nil {
		return fmt.Errorf("a PG* variable in the environment cannot be used; unset it: %w", err)
	}
	return nil
}

func execute(ctx context.Context, url, statement string) error {
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}
