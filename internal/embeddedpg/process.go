package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A launched program inherits the cluster's folder as descriptor 3, serverLock
// as 4 and the lifeline as 5.
const inheritedClusterDir = "/proc/self/fd/3"

// watchdogScript starts a watcher, and then execs the program in its arguments. The
// watcher interrupts it when the lifeline, a pipe, closes. Only we hold the other
// end, so the kernel closes it even after kill -9, on macOS as on Linux. The
// watcher stays in the program's session, which keeps $$ from being reused.
// It ignores SIGHUP and exits with 0, because it is the postmaster's child, and
// a postmaster takes any other end of a child for a crash.
const watchdogScript = `(trap "" HUP; read -r _ <&5; kill -INT $$; exit 0) 3<&- 4<&- >/dev/null 2>&1 &
exec "$@" 5<&-`

// process is one of PostgreSQL's programs, tied to the life of this one.
type process struct {
	name     string
	logPath  string
	cmd      *exec.Cmd
	done     chan struct{}
	stopping atomic.Bool
}

func (c *cluster) launch(name string, args ...string) (*process, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()

	args = append([]string{"-c", watchdogScript, "countersign-postgres", filepath.Join(c.binaries.dir, name)}, args...)
	cmd := c.account.command(context.Background(), "/bin/sh", args...)
	cmd.Stdout, cmd.Stderr = c.log, c.log
	cmd.ExtraFiles = []*os.File{c.dir, c.lock, watched}
	if err := cmd.Start(); err != nil {
		_ = lifeline.Close()
		return nil, fmt.Errorf("run %s: %w", name, err)
	}
	p := &process{name: name, logPath: c.log.Name(), cmd: cmd, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the result is in cmd.ProcessState
		_ = lifeline.Close()
		close(p.done)
	}()
	return p, nil
}

// wait lets the program run to its end, or interrupts it when ctx is done.
func (p *process) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		_ = p.stop(syscall.SIGINT) // an interrupted program is expected to fail
		return ctx.Err()
	case <-p.done:
		return p.result()
	}
}

// stop sends sig, then harsher signals if it must, and waits for the end.
func (p *process) stop(sig syscall.Signal) error {
	p.stopping.Store(true)
	for _, next := range []syscall.Signal{sig, syscall.SIGQUIT, syscall.SIGKILL} {
		if err := p.cmd.Process.Signal(next); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return fmt.Errorf("stop %s: %w", p.name, err)
		}
		select {
		case <-p.done:
			return p.result()
		case <-time.After(stopTimeout):
		}
	}
	return fmt.Errorf("%s (process %d) does not stop", p.name, p.cmd.Process.Pid)
}

func (p *process) result() error {
	if state := p.cmd.ProcessState; state != nil && state.Success() {
		return nil
	}
	return p.failure()
}

// failure describes an ended program by its status and the end of its log.
func (p *process) failure() error {
	const lastLines = 8
	text, _ := os.ReadFile(p.logPath)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	lines = lines[max(0, len(lines)-lastLines):]
	return fmt.Errorf("%s ended (%s); the end of %s:\n%s",
		p.name, p.cmd.ProcessState, p.logPath, strings.Join(lines, "\n"))
}

// account is the OS account that PostgreSQL runs as. PostgreSQL refuses to run as root.
type account struct {
	credential *syscall.Credential // nil for the current user
}

// accountFor picks the account for a cluster: the current user or, for root,
// the cluster's owner. A cluster that root owns is handed over first.
func accountFor(dir string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	info, err := os.Stat(dir)
	if err != nil {
		return account{}, err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		return account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
	}
	credential, err := unprivileged()
	if err != nil {
		return account{}, err
	}
	return account{credential}, chownAll(dir, int(credential.Uid), int(credential.Gid))
}

func unprivileged() (*syscall.Credential, error) {
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		// Signed, because nobody is -2 on macOS.
		uid, uidErr := strconv.ParseInt(u.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New(`PostgreSQL cannot run as root, and there is no account "postgres" or "nobody": ` +
		`create one, or run as an ordinary user`)
}

// chownAll is chown -R. It changes dir itself last, so that the next start repeats an interrupted run.
func chownAll(dir string, uid, gid int) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return root.Lchown(name, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(dir, uid, gid)
}

// command runs in a session of its own, out of reach of the terminal's Ctrl-C,
// and sees neither this process's secrets nor its PG* variables.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin"}
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	return cmd
}
