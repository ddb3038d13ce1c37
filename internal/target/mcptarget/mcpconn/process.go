package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/time/rate"
)

const (
	// exitGrace is how long a server gets to exit, after its input is closed and again after SIGTERM.
	exitGrace = time.Second
	// More of standard error is kept than is quoted, so that a secret can be redacted before the text is cut.
	stderrKept, stderrQuoted = 16 << 10, 600
	// stderrRate is the bytes a second that are read from standard error. A server that writes more has to wait.
	stderrRate = 4 << 20
)

// process is one run of a server, with all that it starts in turn.
type process struct {
	cmd           *exec.Cmd
	group         *group
	stdin, stdout *os.File
	stderr        *tail
	// exited is closed once the server and its group have ended.
	exited chan struct{}
}

func startProcess(command Command) (*process, error) {
	dir, cleanUp, err := command.prepareDir()
	if err != nil {
		return nil, err
	}
	p := &process{stderr: &tail{limiter: rate.NewLimiter(stderrRate, stderrRate)}, exited: make(chan struct{})}
	p.cmd = exec.Command(command.program(), command.Args[1:]...)
	p.cmd.Env, p.cmd.Dir, p.cmd.Stderr, p.cmd.WaitDelay = command.environmentEntries(), dir, p.stderr, exitGrace/4
	theirStdin, stdin, inErr := os.Pipe()
	stdout, theirStdout, outErr := os.Pipe()
	defer theirStdin.Close()
	defer theirStdout.Close()
	p.cmd.Stdin, p.cmd.Stdout, p.stdin, p.stdout = theirStdin, theirStdout, stdin, stdout
	err = errors.Join(inErr, outErr)
	if err == nil {
		p.group, err = startInGroup(p.cmd)
	}
	if err != nil {
		_, _ = stdin.Close(), stdout.Close()
		cleanUp()
		return nil, err
	}
	go p.wait(cleanUp)
	return p, nil
}

func (p *process) wait(cleanUp func()) {
	_ = p.cmd.Wait() // ProcessState has the outcome.
	p.group.kill()
	p.closeInput()
	_ = p.stdout.SetReadDeadline(time.Now().Add(exitGrace)) // Something that left the group may still hold the pipe.
	cleanUp()
	close(p.exited)
}

func (p *process) closeInput() { _ = p.stdin.Close() } // It fails only if it is closed already.

// stop asks the server to exit, as the protocol describes, and then makes it.
func (p *process) stop() {
	p.closeInput()
	if p.awaitExit() {
		return
	}
	p.group.signal(syscall.SIGTERM)
	if !p.awaitExit() {
		p.group.kill()
		p.awaitExit()
	}
}

func (p *process) awaitExit() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// exitCause says why the server's output has ended.
func (p *process) exitCause() error {
	p.closeInput() // No later call must be written to a server that cannot answer it.
	if p.awaitExit() {
		return fmt.Errorf("the server exited (%s)", p.cmd.ProcessState)
	}
	return errors.New("the server closed its output")
}

// tail keeps the end of what is written to it.
type tail struct {
	limiter *rate.Limiter
	mu      sync.Mutex
	text    []byte
}

func (t *tail) Write(data []byte) (int, error) {
	_ = t.limiter.WaitN(context.Background(), min(len(data), stderrRate)) // It cannot fail within the burst.
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = lastBytes(append(t.text, data...), stderrKept)
	return len(data), nil
}

// lastWords returns the end of the text, on one line.
func (t *tail) lastWords(redact func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	end := lastBytes([]byte(redact(string(t.text))), stderrQuoted)
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(end), "")), " ")
}

func lastBytes(data []byte, n int) []byte { return data[max(len(data)-n, 0):] }
