package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// crash matches the race detector's report and any Go stack trace, recovered or not.
var crash = regexp.MustCompile(`WARNING: DATA RACE|(?m:^(panic|fatal error): )|goroutine \d+ \[running`)

// Process is one run of the binary. A data race or a panic in its output fails the test, and its output
// is printed when the test fails.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// Spawn starts the binary in dir, with env (NAME=value) added to the environment.
func Spawn(t testing.TB, dir string, env []string, args ...string) *Process {
	t.Helper()
	p := newProcess(t, Binary(t), dir, env, args)
	p.start()
	return p
}

// CommandWithClosedOutput is Command with standard output and error on a pipe whose reader has gone.
func (s *System) CommandWithClosedOutput(args ...string) *Process {
	s.t.Helper()
	reader, writer, err := os.Pipe()
	must(s.t, err)
	must(s.t, reader.Close())
	defer writer.Close()
	var env []string
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	p := newProcess(s.t, s.binary(), s.Dir, env, slices.Concat(args, []string{"--config", ConfigFile}))
	p.cmd.Stdout, p.cmd.Stderr = writer, writer
	p.start()
	return p
}

func newProcess(t testing.TB, binary, dir string, env, args []string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, &p.stdout, &p.stderr
	// The race detector would otherwise sleep for a second at each exit. GOGC is set for the compiler's sake.
	p.cmd.Env = slices.Concat(os.Environ(), []string{"GORACE=atexit_sleep_ms=0", "GOGC="}, env)
	p.cmd.SysProcAttr = dieWithParent()
	p.cmd.WaitDelay = time.Second // a child of the process may keep its pipes open
	return p
}

func (p *Process) start() {
	p.t.Helper()
	must(p.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	p.t.Cleanup(p.finish)
}

// PID is the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout is what the process has written to standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Log is what the process has written to standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal and does not wait.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Wait returns the exit status, or -1 after death by a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, p.name()+" to exit", p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Succeeds waits for exit status 0, and returns standard output.
func (p *Process) Succeeds() string {
	p.t.Helper()
	if status := p.Wait(); status != 0 {
		p.t.Fatalf("%s exited with status %d", p.name(), status)
	}
	return p.Stdout()
}

// Fails waits for an exit status other than 0, and returns standard error.
func (p *Process) Fails() string {
	p.t.Helper()
	if p.Wait() == 0 {
		p.t.Fatalf("%s succeeded", p.name())
	}
	return p.Log()
}

// Stop sends SIGTERM and waits for a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Succeeds()
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Freeze sends SIGSTOP to a running process, and waits until it has stopped.
// On a busy machine, its threads can answer a request after the signal is sent.
func (p *Process) Freeze() {
	p.Signal(syscall.SIGSTOP)
	for {
		if _, err := syscall.Wait4(p.cmd.Process.Pid, nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Thaw sends SIGCONT.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

func (p *Process) name() string { return "countersign " + strings.Join(p.cmd.Args[1:], " ") }

// finish gives the process a moment to stop a database of its own, but does not wait out an attempt
// that the test left hanging.
func (p *Process) finish() {
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	kill := time.AfterFunc(3*time.Second, func() { _ = p.cmd.Process.Kill() })
	<-p.exited
	kill.Stop()
	written := p.Stdout() + p.Log()
	if crash.MatchString(written) {
		p.t.Errorf("%s reported a data race or a panic", p.name())
	}
	if p.t.Failed() && written != "" {
		p.t.Logf("output of %s:\n%s", p.name(), written)
	}
}

// output is a buffer that can be read while a process writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// ResidentMB is the memory that the process has resident now.
func (p *Process) ResidentMB() int { return p.statusMB("VmRSS") }

// PeakMB is the most memory that the process has had resident so far.
// The usage that Linux reports at the exit will not do: it counts the test that started the process.
func (p *Process) PeakMB() int { return p.statusMB("VmHWM") }

// statusMB reads a size from the status of the process. It is 0 after the exit, and on a system without /proc.
func (p *Process) statusMB(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return kibibytes * 1024 / 1e6
}

// WatchMemory waits, for however long, until the process exits, and returns the last PeakMB before that.
func (p *Process) WatchMemory() int {
	peak := 0
	for !p.Exited() {
		peak = max(peak, p.PeakMB())
		time.Sleep(10 * time.Millisecond)
	}
	return peak
}
