package mcpconn

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// watchdogScript kills its own process group when its input ends. Only we hold the
// other end of that pipe, so the kernel closes it however we die, even by SIGKILL.
const watchdogScript = `trap '' TERM; read line; kill -s KILL 0`

// group is the process group of one server. A launcher such as npx runs the
// real server as a grandchild, which killing the child alone would leave behind.
type group struct {
	id int
	// watchdog leads the group. It is nil on a system with no /bin/sh, where the server leads it.
	watchdog *exec.Cmd

	mu sync.Mutex
	// isKilled keeps us from signalling an ID that the system may since have given to another group.
	isKilled bool
}

func startInGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{}
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := os.Stat(watchdog.Path); err == nil {
		if _, err := watchdog.StdinPipe(); err != nil { // The command keeps our end open until Wait.
			return nil, err
		} else if err := watchdog.Start(); err != nil {
			return nil, err
		}
		g.id, g.watchdog = watchdog.Process.Pid, watchdog
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	if g.watchdog == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) kill() { g.signal(syscall.SIGKILL) }

func (g *group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isKilled || g.id == 0 {
		return
	}
	_ = syscall.Kill(-g.id, signal) // It fails only if the group is gone.
	g.isKilled = signal == syscall.SIGKILL
	if g.isKilled && g.watchdog != nil {
		_ = g.watchdog.Wait()
	}
}
