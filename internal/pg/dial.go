package pg

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"time"

	"github.com/lib/pq"
)

// connect opens one of lib/pq's connections, over the last socket that it gets from dial.
func (s settings) connect(ctx context.Context, dial Dialer) (driver.Conn, error) {
	config := s.config.Clone()
	opened, err := dial.connect(ctx, config)
	// This is not lib/pq's sslmode=prefer, which goes without TLS after any failure. That would wait
	// twice for a server that hangs, and leave the first socket open.
	if s.plainIfNoTLS && errors.Is(err, pq.ErrSSLNotSupported) {
		config.SSLMode = pq.SSLModeDisable
		return dial.connect(ctx, config)
	}
	return opened, err
}

// Dialer opens a socket for lib/pq. Its owner keeps hold of the socket, since no context interrupts lib/pq's reads.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (dial Dialer) connect(ctx context.Context, config pq.Config) (driver.Conn, error) {
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	connector.Dialer(dial)
	return connector.Connect(ctx)
}

func (dial Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return dial(ctx, network, address)
}

// lib/pq's interface demands these two, and it calls only DialContext.
func (Dialer) Dial(string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
func (Dialer) DialTimeout(string, string, time.Duration) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

// preferringPrimary makes a list of hosts lead to the one that takes writes, which a failover can change.
func (s settings) preferringPrimary() settings {
	if len(s.config.Multi) > 0 {
		s.config.TargetSessionAttrs = cmp.Or(s.config.TargetSessionAttrs, pq.TargetSessionAttrsReadWrite)
	}
	return s
}

// withoutPassword returns the error of a failed connection, unless that could quote part of the password.
func (s settings) withoutPassword(err error) error {
	if s.ambiguous {
		return errors.New("the details are left out, since they may quote part of the password")
	}
	return err
}
