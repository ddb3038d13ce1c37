package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

const (
	clusterDir = "cluster"
	dataDir    = "data"
	stagingDir = "data.new"
	logFile    = "postgres.log"
)

// cluster is what PostgreSQL's programs need in order to run on the data.
type cluster struct {
	dir      *os.File
	log      *os.File
	lock     *os.File
	account  account
	binaries binaries
}

// openCluster waits until the last server's processes have gone, which takes
// a moment if its owner was killed, and opens the folder for the next.
func (s *Server) openCluster(ctx context.Context) (_ *cluster, err error) {
	c := &cluster{}
	c.lock, err = acquire(ctx, s.path(serverLock), startTimeout)
	if err != nil {
		return nil, fmt.Errorf("wait for the previous server to stop: %w", err)
	}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if err := os.MkdirAll(s.path(clusterDir), 0o700); err != nil {
		return nil, err
	}
	c.account, err = accountFor(s.path(clusterDir))
	if err != nil {
		return nil, err
	}
	c.dir, err = os.Open(s.path(clusterDir))
	if err != nil {
		return nil, err
	}
	// A restored copy may have lost the mode that keeps the socket private.
	if err := c.dir.Chmod(0o700); err != nil {
		return nil, err
	}
	logPath := s.path(logFile)
	if err := os.Rename(logPath, logPath+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c.log, err = os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	return c, err
}

// close closes this process's handles. PostgreSQL keeps those that it inherited.
func (c *cluster) close() {
	_ = c.dir.Close()
	_ = c.log.Close()
	_ = c.lock.Close()
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(append([]string{c.dir.Name()}, names...)...)
}

// serverPath returns the path by which PostgreSQL reaches name. Under another account it may lack access to parent
// folders such as /root, so the path goes through the directory descriptor that it inherits.
func (c *cluster) serverPath(name string) string {
	if c.account.credential != nil && runtime.GOOS == "linux" {
		return filepath.Join(inheritedClusterDir, name)
	}
	return c.path(name)
}

// version is the major version that wrote the data, or 0 if there is no data.
func (c *cluster) version() (int, error) {
	if _, err := os.Stat(c.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(c.path(dataDir, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("the data is damaged, and was left as it is: %w", err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("the data is damaged, and was left as it is: PG_VERSION holds %q", text)
	}
	return major, nil
}

// initialize creates the data under another name first, so that an interrupted
// initdb is never mistaken for a database.
func (c *cluster) initialize(ctx context.Context, durable bool) error {
	if err := os.RemoveAll(c.path(stagingDir)); err != nil {
		return err
	}
	args := []string{
		"-D", c.serverPath(stagingDir), "--username", superuser, "--encoding", "UTF8", "--locale", "C",
		// md5 accepts a password stored either way, so password_encryption decides.
		"--auth-local", "trust", "--auth-host", "md5", "--data-checksums",
	}
	if !durable {
		args = append(args, "--no-sync")
	}
	initdb, err := c.launch("initdb", args...)
	if err != nil {
		return err
	}
	if err := initdb.wait(ctx); err != nil {
		return err
	}
	if err := os.Rename(c.path(stagingDir), c.path(dataDir)); err != nil {
		return err
	}
	return c.dir.Sync()
}

func (c *cluster) recordPostmaster(pid int) error {
	if _, err := c.lock.WriteAt(fmt.Appendf(nil, "%-10d\n", pid), 0); err != nil {
		return err
	}
	return syscall.Fsync(int(c.lock.Fd()))
}

// removeStalePIDFiles removes the PID files of the last server started here. Holding serverLock proves that
// server dead, but PostgreSQL would refuse to start if its PID had been reused, as is usual in a restarted
// container. The files of a server that somebody started by hand are left alone.
func (c *cluster) removeStalePIDFiles() error {
	dead := firstLine(c.lock.Name())
	names, err := fs.Glob(os.DirFS(c.path()), ".s.PGSQL.*.lock")
	if err != nil || dead == "" {
		return err
	}
	for _, name := range append(names, filepath.Join(dataDir, "postmaster.pid")) {
		if firstLine(c.path(name)) == dead {
			err = errors.Join(err, os.Remove(c.path(name)))
		}
	}
	return err
}

// firstLine is empty if the file cannot be read.
func firstLine(path string) string {
	text, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}
