package mcptarget

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// pool is a target.SessionPool, with one connection for each session.
type pool struct {
	limit   int
	newConn func(owner string) *mcpconn.Conn

	mu       sync.Mutex
	sessions map[string]*pooledSession
}

type pooledSession struct {
	conn *mcpconn.Conn
	// calls counts those in progress.
	calls  int
	usedAt time.Time
}

// isInUse counts a write that timed out for as long as the server may be working on it.
func (s *pooledSession) isInUse() bool { return s.calls > 0 || s.conn.MayBeWriting() }

func (p *pool) Reserve(session target.Session) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reserve(session) != nil
}

// reserve returns nil if there is no room. The caller holds mu.
func (p *pool) reserve(session target.Session) *pooledSession {
	s := p.sessions[session.ID]
	if s == nil {
		if len(p.sessions) >= p.limit {
			return nil
		}
		s = &pooledSession{conn: p.newConn(session.Owner)}
		p.sessions[session.ID] = s
	}
	s.usedAt = time.Now()
	return s
}

// use returns a session's connection, which is not ended before release is called.
func (p *pool) use(session target.Session) (conn *mcpconn.Conn, release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.reserve(session)
	if s == nil {
		return nil, nil, fmt.Errorf("the server has no room for another conversation: all %d sessions are in use",
			p.limit)
	}
	s.calls++
	return s.conn, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.calls--
		s.usedAt = time.Now()
	}, nil
}

func (p *pool) IsFull() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.sessions) >= p.limit
}

func (p *pool) IdleTimes() map[string]time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := make(map[string]time.Duration, len(p.sessions))
	for id, s := range p.sessions {
		if s.isInUse() {
			idle[id] = 0
		} else {
			idle[id] = max(time.Since(s.usedAt), 1) // A coarse clock must not make it look in use.
		}
	}
	return idle
}

func (p *pool) End(id string) {
	p.mu.Lock()
	s := p.sessions[id]
	if s == nil || s.isInUse() {
		p.mu.Unlock()
		return
	}
	delete(p.sessions, id)
	p.mu.Unlock()
	s.conn.Close()
}

func (p *pool) hasAny(fits func(*mcpconn.Conn) bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.sessions {
		if fits(s.conn) {
			return true
		}
	}
	return false
}

// closingAtOnce lets all of a command's processes end side by side, and spares a remote server a flood.
const closingAtOnce = 2 * maxProcesses

// close ends all sessions.
func (p *pool) close() {
	p.mu.Lock()
	sessions := p.sessions
	p.sessions = map[string]*pooledSession{}
	p.mu.Unlock()
	var closing errgroup.Group
	closing.SetLimit(closingAtOnce)
	for _, s := range sessions {
		closing.Go(func() error {
			s.conn.Close()
			return nil
		})
	}
	_ = closing.Wait() // None fails.
}
