package harness

import (
	"net/http"
	"strings"
	"syscall"
)

// Replica is one `countersign serve`.
type Replica struct {
	*Process
	URL string

	system *System
	addr   string
}

// Serve starts the first replica and waits until it is ready.
func (s *System) Serve() *Replica {
	s.t.Helper()
	s.Replica = s.startReplica(s.Env["LISTEN"])
	return s.Replica
}

// AddReplica starts another replica on the same database, with the configuration as it now stands.
func (s *System) AddReplica() *Replica {
	s.t.Helper()
	return s.startReplica(FreeAddr(s.t))
}

// Restart restarts the first replica. Keys, sign-ins and clients stay good.
func (s *System) Restart() {
	s.t.Helper()
	s.Replica.Restart()
}

// Reconfigure is Configure and Restart.
func (s *System) Reconfigure(config string) {
	s.t.Helper()
	s.Configure(config)
	s.Restart()
}

// Reload is Configure and a SIGHUP for the first replica. It returns once that serves the new configuration.
func (s *System) Reload(config string) {
	s.t.Helper()
	reloads := func() int { return strings.Count(s.Replica.Log(), "the configuration was reloaded") }
	before := reloads()
	s.Configure(config)
	s.Replica.Signal(syscall.SIGHUP)
	Eventually(s.t, "the reload", func() bool { return reloads() > before })
}

func (s *System) startReplica(addr string) *Replica {
	s.t.Helper()
	r := &Replica{URL: "http://" + addr, system: s, addr: addr}
	r.start()
	return r
}

// Restart stops the replica if it still runs, and starts it at the same address with the system's
// configuration and Env as they now stand.
func (r *Replica) Restart() {
	r.t.Helper()
	if !r.Exited() {
		r.Stop()
	}
	r.start()
}

// Kill is kill -9. It returns once the replica is gone.
func (r *Replica) Kill() {
	r.t.Helper()
	r.system.silencedOne.Store(true)
	r.Process.Kill()
}

// Freeze stops the replica with SIGSTOP, until Thaw.
func (r *Replica) Freeze() {
	r.system.silencedOne.Store(true)
	r.Process.Freeze()
}

func (r *Replica) start() {
	r.system.t.Helper()
	r.Process = r.system.spawn(r.addr, "serve")
	r.AwaitReady(r.URL)
}

// AwaitReady waits until the process answers 200 at baseURL/readyz.
func (p *Process) AwaitReady(baseURL string) {
	p.t.Helper()
	Eventually(p.t, baseURL+" to be ready", func() bool {
		return p.Exited() || Get(p.t, baseURL+"/readyz").Status == http.StatusOK
	})
	if p.Exited() {
		p.t.Fatalf("%s exited with status %d before it was ready", p.name(), p.Wait())
	}
}
