package pg

import (
	"context"
	"errors"
	"time"
)

// probeGrace is how long callers wait for a probe, from its start. A healthy server
// answers well within it, so one slow statement does not make other callers fail.
const probeGrace = 500 * time.Millisecond

// probe is one attempt to connect while the circuit breaker is open. It has its own goroutine,
// so that callers can give up after probeGrace while the attempt goes on.
type probe struct {
	overdue time.Time
	done    chan struct{}
	err     error
}

// awaitProbe returns nil if the server has been found to answer.
func (s *server) awaitProbe() error {
	s.mu.Lock()
	if s.probing == nil {
		s.probing = &probe{overdue: time.Now().Add(probeGrace), done: make(chan struct{})}
		go s.runProbe(s.probing)
	}
	p := s.probing
	s.mu.Unlock()
	select {
	case <-p.done:
		return p.err
	case <-time.After(time.Until(p.overdue)):
		return notAnswering.unavailable(errors.New("a connection attempt has had no reply"))
	}
}

func (s *server) runProbe(p *probe) {
	defer close(p.done)
	// Opening includes a query, so a pooler whose server is down fails the probe too.
	opened, err := connector{server: s}.open(context.Background())
	p.err = err
	if err == nil {
		s.breakerOpen.Store(false)
		_ = opened.Close() // The probe has succeeded, whatever Close says.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probing = nil
}

// pingTimeout is how long an idle connection has to show that it still works. It allows for a busy machine.
const pingTimeout = 2 * time.Second

// pingAfterTimeout checks an idle connection, if a statement on another has timed out since the last check. So a slow
// statement costs only its own connection, and a silent database costs one more wait, not one for each connection.
func (c *conn) pingAfterTimeout(ctx context.Context) error {
	timeouts := c.owner.timeouts.Load()
	if c.timeouts == timeouts {
		return nil
	}
	_, err := c.ExecContext(WithStatementTimeout(ctx, min(pingTimeout, timeoutOf(ctx))), `SELECT`, nil)
	if err != nil {
		c.discardOthers()
		return err
	}
	c.timeouts = timeouts
	c.owner.breakerOpen.Store(false)
	return nil
}
