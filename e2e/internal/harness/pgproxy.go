package harness

import (
	"errors"
	"net"
	"net/url"
	"sync"
	"time"
)

// DatabaseProxy stands between replicas and PostgreSQL, and fails as a network does.
type DatabaseProxy struct {
	// URL is a database_url that leads through the proxy.
	URL string

	upstream string

	mu     sync.Mutex
	links  map[*pgLink]bool
	cut    bool
	silent bool
	losses []*loss
}

// Statement is SQL that a client asks to have run.
type Statement struct {
	SQL string
	// Earlier is what its transaction ran before it, from BEGIN on.
	Earlier []string
}

// loss is a fault that waits for its statement.
type loss struct {
	match     func(Statement) bool
	delivered bool
	spent     bool
}

// ProxyDatabase starts a proxy, through which every command that starts from now on connects.
func (s *System) ProxyDatabase() *DatabaseProxy {
	s.t.Helper()
	address, err := url.Parse(s.databaseURL)
	must(s.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	p := &DatabaseProxy{upstream: address.Host, links: map[*pgLink]bool{}}
	address.Host = listener.Addr().String()
	p.URL = address.String()
	s.Env["DATABASE_URL"] = p.URL
	s.t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go p.accept(listener)
	return p
}

// BypassProxy makes every command that starts from now on connect straight to the database.
func (s *System) BypassProxy() { s.Env["DATABASE_URL"] = s.databaseURL }

// Cut closes every connection, and each new one until Mend.
func (p *DatabaseProxy) Cut() {
	p.locked(func() {
		p.cut = true
		for link := range p.links {
			link.close()
		}
	})
}

// BlackHole leaves connections open, old and new, and discards all that is sent on them until Mend.
func (p *DatabaseProxy) BlackHole() { p.locked(func() { p.silent = true }) }

// Mend ends Cut and BlackHole. It closes the connections that lost bytes, which cannot go on.
func (p *DatabaseProxy) Mend() {
	p.locked(func() {
		p.cut, p.silent = false, false
		for link := range p.links {
			if link.holed {
				link.close()
			}
		}
	})
}

// DropReply lets the next matching statement run, and closes its connection in place of the reply.
// Calls to match are serial, and it must not call the proxy. The result withdraws the fault, and
// reports whether it had struck.
func (p *DatabaseProxy) DropReply(match func(Statement) bool) (withdraw func() bool) {
	return p.arm(&loss{match: match, delivered: true})
}

// DropStatement is like DropReply, but the statement never reaches the server.
func (p *DatabaseProxy) DropStatement(match func(Statement) bool) (withdraw func() bool) {
	return p.arm(&loss{match: match})
}

func (p *DatabaseProxy) arm(l *loss) func() bool {
	p.locked(func() { p.losses = append(p.losses, l) })
	return func() (struck bool) {
		p.locked(func() { struck, l.spent = l.spent, true })
		return struck
	}
}

func (p *DatabaseProxy) lossFor(statement Statement) *loss {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.losses {
		if !l.spent && l.match(statement) {
			l.spent = true
			return l
		}
	}
	return nil
}

func (p *DatabaseProxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // The test has run out of descriptors, until some are closed.
			continue
		}
		go p.serve(client)
	}
}

func (p *DatabaseProxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.upstream)
	if err != nil {
		_ = client.Close()
		return
	}
	link := &pgLink{proxy: p, client: client, server: server, prepared: map[string]string{}}
	p.locked(func() {
		p.links[link] = true
		if p.cut {
			link.close()
		}
	})
	go link.relayReplies()
	link.relayRequests()
	link.close()
	p.locked(func() { delete(p.links, link) })
}

func (p *DatabaseProxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}
