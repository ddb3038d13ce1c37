package embeddedpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// ownerDirVariable turns the test binary into a program that owns a server.
const ownerDirVariable = "EMBEDDEDPG_TEST_OWNER_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerDirVariable); dir != "" {
		if err := runOwner(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// runOwner prints the URL, reports an interrupt, and stops when its input ends.
func runOwner(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	s, err := Start(context.Background(), Options{Dir: dir})
	if err != nil {
		return err
	}
	fmt.Println(s.URL())
	go func() { fmt.Println(<-interrupts) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return s.Stop()
}

type owner struct {
	cmd    *exec.Cmd
	input  io.Closer
	output *bufio.Scanner
	url    string
}

// startOwner runs an owner in a process group of its own, as a shell would.
func startOwner(t *testing.T, dir string, adjust func(*exec.Cmd)) *owner {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	o := &owner{cmd: exec.Command(self)}
	o.cmd.Env = append(os.Environ(), ownerDirVariable+"="+dir)
	o.cmd.Stderr = os.Stderr
	o.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if adjust != nil {
		adjust(o.cmd)
	}
	o.input, err = o.cmd.StdinPipe()
	must(t, err)
	output, err := o.cmd.StdoutPipe()
	must(t, err)
	o.output = bufio.NewScanner(output)
	must(t, o.cmd.Start())
	t.Cleanup(func() { _ = o.finish() })
	if !o.output.Scan() {
		t.Fatal("the owner ended without printing a URL")
	}
	o.url = o.output.Text()
	return o
}

func (o *owner) finish() error {
	_ = o.input.Close()
	return o.cmd.Wait()
}

// shortDir needs no link to the socket, which a killed owner would leave behind.
func shortDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "embeddedpg-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func postmaster(t *testing.T, dir string) int {
	t.Helper()
	pid, err := strconv.Atoi(firstLine(filepath.Join(dir, clusterDir, dataDir, "postmaster.pid")))
	must(t, err)
	return pid
}

func TestNoOrphanOutlivesAKilledOwner(t *testing.T) {
	t.Parallel()
	dir := shortDir(t)
	o := startOwner(t, dir, nil)
	must(t, o.cmd.Process.Kill())

	// Every PostgreSQL process holds this lock for as long as it lives.
	free, err := acquire(t.Context(), filepath.Join(dir, serverLock), testTimeout)
	must(t, err)
	_ = free.Close()
	if _, err := os.Stat(filepath.Join(dir, clusterDir, dataDir, "postmaster.pid")); err == nil {
		t.Fatal("the server did not shut down cleanly")
	}
}

func TestItRestartsRightAfterItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	dir := shortDir(t)
	o := startOwner(t, dir, nil)
	writeNote(t, o.url)
	for range 3 {
		must(t, o.cmd.Process.Kill())
		o = startOwner(t, dir, nil)
		wantNote(t, o.url)
	}
}

func TestItRestartsAfterThePostmasterIsKilledAndItsIDReused(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	first := start(t, opts)
	writeNote(t, first.URL())
	dead := postmaster(t, opts.Dir)
	must(t, syscall.Kill(dead, syscall.SIGKILL))
	<-first.Done()
	wantError(t, first.Stop(), "killed")

	as, err := accountFor(first.path(clusterDir))
	must(t, err)
	stranger := as.command(t.Context(), "sleep", "600")
	must(t, stranger.Start())
	t.Cleanup(func() { _ = stranger.Wait() })
	for _, path := range []string{first.path(serverLock), first.path(filepath.Join(clusterDir, dataDir, "postmaster.pid"))} {
		text, err := os.ReadFile(path)
		must(t, err)
		reused := strings.Replace(string(text), strconv.Itoa(dead), strconv.Itoa(stranger.Process.Pid), 1)
		must(t, os.WriteFile(path, []byte(reused), 0o600))
	}
	wantNote(t, start(t, opts).URL())
}

func TestCtrlCReachesOnlyTheOwner(t *testing.T) {
	t.Parallel()
	o := startOwner(t, t.TempDir(), nil)
	must(t, syscall.Kill(-o.cmd.Process.Pid, syscall.SIGINT))
	if !o.output.Scan() || o.output.Text() != os.Interrupt.String() {
		t.Fatalf("the owner printed %q, want it to report the interrupt", o.output.Text())
	}
	// An interrupted server would end this statement, or refuse it.
	must(t, execute(t.Context(), o.url, "SELECT pg_sleep(0.5)"))
	must(t, o.finish())
}

// Run by an ordinary user, every test covers this; run by root, only this one.
func TestItRunsAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	home := shortDir(t)
	o := startOwner(t, filepath.Join(home, "data"), func(cmd *exec.Cmd) {
		if os.Geteuid() != 0 {
			return
		}
		as, err := accountFor(home)
		must(t, err)
		program, err := os.ReadFile(cmd.Path)
		must(t, err)
		cmd.Path, cmd.Dir = filepath.Join(home, "owner"), home
		cmd.SysProcAttr.Credential = as.credential
		// A fork while the copy is open for writing would make it "text file busy".
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		must(t, os.WriteFile(cmd.Path, program, 0o755))
	})
	writeNote(t, o.url)
	must(t, o.finish())
}
