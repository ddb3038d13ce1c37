package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

func (p *process) pid() int { return p.cmd.Process.Pid }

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
	return fmt.Errorf("%s (process %d) does not stop", p.name, p.pid())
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
	return fmt.Errorf("%s ended (%s); the end of %s:\n%s", p.name, p.cmd.ProcessState, p.logPath, strings.Join(lines, "\n"))
}
