package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/internal/embeddedpg"
	"github.com/countersign/countersign/internal/testing/porttest"
)

// DatabaseServer is a PostgreSQL that serves one system alone, with fsync on, so that a test may crash it.
type DatabaseServer struct {
	system  *System
	options embeddedpg.Options
	server  *embeddedpg.Server
}

// OwnDatabase moves the system to a server of its own. Call it before anything connects.
func (s *System) OwnDatabase() *DatabaseServer {
	s.t.Helper()
	port, err := porttest.Free()
	must(s.t, err)
	// SCRAM spends tens of milliseconds on each connection under the race detector, and a crash ends them all.
	// It stands for a server that someone else runs, which does not say when its folder is a copy.
	settings := map[string]string{"password_encryption": "md5", embeddedpg.FolderSetting: "", "search_path": searchPath}
	d := &DatabaseServer{system: s, options: embeddedpg.Options{Dir: TempDir(s.t), TCPPort: port, Settings: settings}}
	d.Start()
	s.t.Cleanup(func() { _ = d.server.Stop() })
	s.databaseURL = d.server.TCPURL("postgres")
	s.BypassProxy()
	return d
}

// Crash stops the server at once, with no checkpoint.
func (d *DatabaseServer) Crash() {
	d.system.t.Helper()
	must(d.system.t, d.server.Crash())
}

// Start starts the server at the same address, and waits until it has recovered.
func (d *DatabaseServer) Start() {
	t := d.system.t
	t.Helper()
	server, err := embeddedpg.Start(t.Context(), d.options)
	must(t, err)
	d.server = server
}

// Backup is a physical copy of a DatabaseServer, as it was at one moment.
type Backup struct {
	of  *DatabaseServer
	dir string
}

// Backup takes one with pg_basebackup, while the server runs.
func (d *DatabaseServer) Backup() *Backup {
	t := d.system.t
	t.Helper()
	b := &Backup{of: d, dir: filepath.Join(TempDir(t), "data")}
	RunProgram(t, "pg_basebackup", "--dbname", d.system.databaseURL, "--pgdata", b.dir, "--checkpoint", "fast", "--no-sync")
	return b
}

// Promote ends the server, and promotes in its place a standby that has received nothing since the backup.
func (b *Backup) Promote() { b.replace("standby.signal", "", `SELECT pg_promote()`) }

// StandIn is Promote without the promotion, which the result does.
func (b *Backup) StandIn() (promote func()) {
	b.replace("standby.signal", "", `SELECT true`)
	return func() { b.of.system.DB().MustExec(`SELECT pg_promote()`) }
}

// Recover ends the server, and makes a point-in-time recovery to the end of the backup.
func (b *Backup) Recover() {
	const settings = "restore_command = 'false'\nrecovery_target = 'immediate'\nrecovery_target_action = 'promote'\n"
	b.replace("recovery.signal", settings, `SELECT NOT pg_is_in_recovery()`)
}

// CopyBack ends the server, and starts it on the copied folder. Nothing in the database shows that.
func (b *Backup) CopyBack() { b.replace("unused.signal", "", `SELECT true`) }

// replace opens the port only once the query isReady has given true.
func (b *Backup) replace(signal, settings, isReady string) {
	d, t := b.of, b.of.system.t
	t.Helper()
	d.Crash()
	data := filepath.Join(d.options.Dir, "cluster", "data")
	info, err := os.Stat(data)
	must(t, errors.Join(err, os.RemoveAll(data), os.Rename(b.dir, data)))
	must(t, errors.Join(os.WriteFile(filepath.Join(data, signal), nil, 0o600), os.WriteFile(filepath.Join(data, "postgresql.auto.conf"), []byte(settings), 0o600)))
	owner, _ := info.Sys().(*syscall.Stat_t)
	RunProgram(t, "chown", "-R", fmt.Sprintf("%d:%d", owner.Uid, owner.Gid), data)
	recovering, err := embeddedpg.Start(t.Context(), embeddedpg.Options{Dir: d.options.Dir})
	must(t, err)
	db := sqlx.MustOpen("postgres", recovering.URL())
	Eventually(t, "the recovery to end", func() (ready bool) { return db.Get(&ready, isReady) == nil && ready })
	must(t, errors.Join(db.Close(), recovering.Stop()))
	d.Start()
	d.system.db = nil // Its connections were to the server that ended.
}

// RunProgram runs one to its end, which must be a success.
func RunProgram(t testing.TB, name string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), programs.Find(t, name), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", name, err, out)
	}
}
