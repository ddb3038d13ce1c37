package embeddedpg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/lib/pq"
)

// boot starts the server in a directory that this process has locked, and waits until it accepts connections.
func (s *Server) boot(ctx context.Context) error {
	c, err := s.openCluster(ctx)
	if err != nil {
		return err
	}
	defer c.close()

	if err := s.prepare(ctx, c); err != nil {
		return err
	}
	folderID, err := c.folderID()
	if err != nil {
		return fmt.Errorf("check whether the data is a copy: %w", err)
	}
	s.process, err = c.launch("postgres", s.arguments(c, folderID)...)
	if err != nil {
		return err
	}
	if err := c.recordPostmaster(s.process.cmd.Process.Pid); err != nil {
		return err
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	go s.reportUnexpectedExit()
	s.opts.Log.Info("embedded PostgreSQL is ready", "dir", s.opts.Dir, "version", c.binaries.major)
	return nil
}

// prepare finds binaries that suit the data, and creates the data if there is none.
func (s *Server) prepare(ctx context.Context, c *cluster) error {
	major, err := c.version()
	if err != nil {
		return err
	}
	from := cmp.Or(s.opts.sources, defaultSources())
	c.binaries, err = from.find(ctx, major, c.account, s.opts.Log)
	if err != nil {
		return err
	}
	s.onStop(c.binaries.release)

	if major != 0 {
		return c.removeStalePIDFiles()
	}
	s.opts.Log.Info("creating the embedded PostgreSQL", "dir", s.opts.Dir)
	return c.initialize(ctx, s.opts.Settings["fsync"] != "off")
}

func (s *Server) arguments(c *cluster, folderID string) []string {
	settings := map[string]string{
		"listen_addresses": "",
		"port":             strconv.Itoa(s.port()),
		// Relative to the data, so that no path is too long to bind.
		"unix_socket_directories": "..",
		"unix_socket_permissions": "0700",
		"fsync":                   "on",
		"synchronous_commit":      "on",
		"full_page_writes":        "on",
		"timezone":                "UTC",
		// Statements and error details would put parameters in the log.
		"log_min_error_statement": "panic",
		"log_error_verbosity":     "terse",
		"log_checkpoints":         "off",
		FolderSetting:             folderID,
	}
	if runtime.GOOS == "darwin" {
		// A plain fsync there leaves the data in the drive's cache.
		settings["wal_sync_method"] = "fsync_writethrough"
	}
	if s.opts.TCPPort != 0 {
		settings["listen_addresses"] = "127.0.0.1"
	}
	maps.Copy(settings, s.opts.Settings)

	args := []string{"-D", c.serverPath(dataDir)}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-c", name+"="+settings[name])
	}
	return args
}

// publish waits for the server and tells other processes how to reach it.
func (s *Server) publish(ctx context.Context) error {
	socketDir, err := s.socketDir()
	if err != nil {
		return err
	}
	s.url = socketURL(socketDir, s.port())
	if err := s.awaitReady(ctx); err != nil {
		return err
	}
	if s.opts.TCPPort != 0 {
		// A standby is read-only, and has its primary's.
		if err := s.setPassword(ctx); err != nil && pq.As(err, "25006") == nil {
			return fmt.Errorf("set the password: %w", err)
		}
	}
	s.onStop(func() { _ = os.Remove(s.path(urlFile)) })
	return os.WriteFile(s.path(urlFile), []byte(s.url), 0o600)
}

func (s *Server) awaitReady(ctx context.Context) error {
	return poll(ctx, startTimeout, func() (bool, error) {
		select {
		case <-s.process.done:
			return true, s.process.failure()
		default:
			err := execute(ctx, s.url, "SELECT 1")
			return err == nil, err
		}
	})
}

func (s *Server) reportUnexpectedExit() {
	<-s.process.done
	if !s.process.stopping.Load() {
		s.opts.Log.Error("embedded PostgreSQL ended unexpectedly", "error", s.process.failure())
	}
}
