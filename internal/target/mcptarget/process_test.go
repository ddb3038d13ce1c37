package mcptarget_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/target"
)

// script is a rig whose server is testdata/one-thread.sh. Its notes lie beside the configuration.
type script struct {
	rig
	folder string
}

// newScript takes further entries of `mcp`, of its `env`, and of the target.
func newScript(t *testing.T, mcp, env, settings string) script {
	t.Helper()
	folder, _ := filepath.EvalSymlinks(t.TempDir())
	program, _ := filepath.Abs("testdata/one-thread.sh")
	if err := os.Symlink(program, filepath.Join(folder, "server")); err != nil {
		t.Fatal(err)
	}
	all := fmt.Sprintf("mcp: {command: [./server], env: {NOTES: %q, %s}, %s}, %s", folder, env, mcp, settings)
	return script{plainRig(t, folder, all), folder}
}

func (s script) note(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.folder, name))
	return string(text)
}

func (s script) touch(name string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.folder, name), nil, 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// process is one run of the script.
type process struct {
	id     int
	folder string
}

func processOf(text string) process {
	id, folder, _ := strings.Cut(strings.TrimSpace(text), " ")
	number, _ := strconv.Atoi(id)
	return process{number, folder}
}

func (p process) isAlive() bool { return syscall.Kill(p.id, 0) == nil }

func (r rig) process() process { return processOf(r.says("{}")) }

// startSlowWrite returns once the write is half done, and we have stopped waiting for it.
func (s script) startSlowWrite(r rig) process {
	s.t.Helper()
	running := r.process()
	ctx, cancel := context.WithCancel(s.t.Context())
	answered := make(chan target.Answer)
	go func() { answered <- r.sendWithin(ctx, "write", `{"slow": true}`) }()
	eventually(s.t, "half of the file", func() bool { return s.note("file") == "half" })
	cancel()
	if answer := <-answered; answer.Outcome != target.Unknown {
		s.t.Fatalf("got %+v, want unknown", answer)
	}
	return running
}

func TestEachConversationHasAProcessAndEachOwnerAFolder(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "")
	first, second, bobs := s.in("1", "ann").process(), s.in("2", "ann").process(), s.in("3", "bob").process()
	if first.id == second.id || s.in("1", "ann").process() != first {
		t.Errorf("got %v and %v, want a lasting process each", first, second)
	}
	own := filepath.Join(s.folder, "countersign-data", "servers", "server")
	if first.folder != own+"/ann" || second.folder != first.folder || bobs.folder != own+"/bob" {
		t.Errorf("they run in %s, %s and %s", first.folder, second.folder, bobs.folder)
	}
	s.client().Sessions().End("1")
	if first.isAlive() || !second.isAlive() {
		t.Error("End did not end exactly its own process")
	}
	if info, err := os.Stat(first.folder); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	s.client().Close()
	if second.isAlive() || bobs.isAlive() {
		t.Error("a process outlived Close")
	}
}

func TestASharedServerHasOneProcess(t *testing.T) {
	t.Parallel()
	s := newScript(t, "shared: true, cwd: .", "", "")
	first, second := s.in("1", "ann").process(), s.in("2", "bob").process()
	if first != second || first.folder != s.folder || s.client().Sessions() != nil {
		t.Errorf("got %v and %v, want one process in %s, and no pool", first, second, s.folder)
	}
}

func TestAFullPoolTurnsOnlyNewSessionsAway(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "")
	pool := s.client().Sessions()
	for i := 0; !pool.IsFull(); i++ {
		pool.Reserve(target.Session{ID: fmt.Sprint(i), Owner: "ann"})
	}
	if len(pool.IdleTimes()) != 32 || s.note("started") != "" || pool.Reserve(target.Session{ID: "new"}) {
		t.Fatalf("it has %d sessions, and started %q", len(pool.IdleTimes()), s.note("started"))
	}
	answer := s.in("new", "ann").send("write", "{}")
	if answer.Outcome != target.NotSent || answer.Outage != "" || !strings.Contains(answer.Problem, "all 32 sessions") {
		t.Errorf("got %+v, want not_sent with no outage", answer)
	}
	s.in("0", "ann").says("{}")
	pool.End("1")
	s.in("new", "ann").says("{}")
}

func TestAProbeAndAListingLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	for _, mcp := range []string{"", "shared: true"} {
		s := newScript(t, mcp, "", "")
		_, err := s.client().ListTools(t.Context())
		if signal := s.client().Probe(t.Context()); err != nil || signal.Outage != "" || strings.Count(s.note("started"), "\n") != 2 {
			t.Fatalf("got %v and %+v, and started %q", err, signal, s.note("started"))
		}
		for line := range strings.Lines(s.note("started")) {
			p := processOf(line)
			if _, err := os.Stat(p.folder); p.isAlive() || err == nil {
				t.Errorf("%v is still there", p)
			}
		}
		if _, err := os.Stat(s.catalog.DataDir); err == nil {
			t.Error("data_dir was made")
		}
	}
}

func TestAServerThatRunsOnlyOnceIsNoOutage(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "ONLY_ONCE: yes", "")
	s.in("1", "ann").says("{}")
	answer := s.in("2", "ann").send("write", "{}")
	if answer.Outcome != target.NotSent || answer.Outage != "" || !strings.Contains(answer.Problem, "mcp.shared") {
		t.Errorf("got %+v, want not_sent with the remedy", answer)
	}
	if signal := s.client().Probe(t.Context()); signal.Outage != "" {
		t.Errorf("the probe gave %+v", signal)
	}
}

func TestAnUnwritableDataDirIsNamed(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "")
	s.touch("countersign-data")
	if answer := s.in("1", "ann").send("write", "{}"); !strings.Contains(answer.Outage, "set data_dir") {
		t.Errorf("got %+v, want the remedy", answer)
	}
}

func TestAServiceWithItsOwnDatabaseUsesItsStateFolder(t *testing.T) {
	state, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("STATE_DIRECTORY", state)
	program, _ := filepath.Abs("testdata/one-thread.sh")
	settings := fmt.Sprintf("mcp: {command: [%q], env: {NOTES: %q}}", program, state)
	r := rig{catalog: parse(t, "database_url: postgres://localhost/db"+fmt.Sprintf(plainConfig, settings)), t: t}
	if got := r.in("1", "ann").process().folder; got != state+"/servers/server/ann" {
		t.Errorf("it runs in %s", got)
	}
}

func TestOnlyTheNetworksVariablesAreInherited(t *testing.T) {
	t.Setenv("https_proxy", "http://me:hunter22@127.0.0.1:1")
	t.Setenv("NODE_EXTRA_CA_CERTS", "/etc/ca.pem")
	t.Setenv("OURS", "private")
	s := newScript(t, "", `SAYS: "$https_proxy $NODE_EXTRA_CA_CERTS $OURS."`, "")
	if got, want := s.says("{}"), "http://me:[redacted]@127.0.0.1:1 /etc/ca.pem ."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyCredentialsAreRedacted(t *testing.T) {
	t.Setenv("STAGE", "production")
	t.Setenv("DATABASE", "postgres://postgres:postgres@db/shop")
	s := newScript(t, "", `NODE_ENV: "${STAGE}", DSN: "${DATABASE}", API_KEY: hunter22,
		SAYS: "deploy postgres to $NODE_ENV at $DSN with $API_KEY"`, "")
	want := "deploy postgres to production at postgres://postgres:[redacted]@db/shop with [redacted]"
	if got := s.says("{}"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheTimeoutCountsFromWhenTheServerHasStarted(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	s := newScript(t, "", "", "timeout: "+timeout.String())
	s.touch("installing")
	time.AfterFunc(timeout+timeout/4, func() { _ = os.Remove(filepath.Join(s.folder, "installing")) })
	s.says("{}")
}

func TestABusyServerIsLeftAloneAndGetsNoFurtherCall(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "")
	r, pool := s.in("1", "ann"), s.client().Sessions()
	busy := s.startSlowWrite(r)

	soon, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if answer := r.sendWithin(soon, "write", "{}"); answer.Outcome != target.NotSent || answer.Outage != "" {
		t.Errorf("got %+v, want not_sent with no outage", answer)
	}
	pool.End("1")
	if idle, isKept := pool.IdleTimes()["1"]; !isKept || idle != 0 || !busy.isAlive() {
		t.Error("the session does not count as in use")
	}
	s.in("2", "ann").says("{}")

	s.touch("go")
	if r.process() != busy || s.note("file") != "whole" || strings.Count(s.note("calls"), "\n") != 4 {
		t.Errorf("the file is %q after the calls %q", s.note("file"), s.note("calls"))
	}
}

func TestCloseWaitsForAWriteThatIsUnderWay(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "")
	busy := s.startSlowWrite(s.in("1", "ann"))
	var closing sync.WaitGroup
	closing.Go(s.client().Close)
	time.Sleep(2500 * time.Millisecond) // An idle server would have been killed by now.
	s.touch("go")
	closing.Wait()
	if s.note("file") != "whole" || busy.isAlive() {
		t.Errorf("the file is %q, and the server is alive: %t", s.note("file"), busy.isAlive())
	}
}

func TestAServerThatStaysBusyIsEndedWithTheQuietTime(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "timeout: 2s, quiet: 1s")
	r := s.in("1", "ann")
	busy := s.startSlowWrite(r)
	if next := r.process(); next.id == busy.id {
		t.Error("the next call went to the same process")
	}
	eventually(t, "the process to end", func() bool { return !busy.isAlive() })
}

func TestACallThatDoesNotFitInABusyServersInputIsNeverCarriedOut(t *testing.T) {
	t.Parallel()
	s := newScript(t, "", "", "")
	var slow sync.WaitGroup
	slow.Go(func() {
		if answer := s.send("write", `{"slow": true}`); answer.Outcome != target.Applied {
			t.Errorf("the slow write gave %+v", answer)
		}
	})
	eventually(t, "half of the file", func() bool { return s.note("file") == "half" })
	soon, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if answer := s.sendWithin(soon, "write", `{"text": "`+strings.Repeat("x", 200<<10)+`"}`); answer.Outcome != target.NotSent {
		t.Errorf("got %+v, want not_sent", answer)
	}
	s.touch("go")
	slow.Wait()
	s.says("{}")
	if calls := strings.Count(s.note("calls"), "\n"); calls != 2 {
		t.Errorf("%d calls were carried out, want 2", calls)
	}
}
