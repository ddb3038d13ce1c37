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
	connector, err := pq.NewConnectorConfig(s.config.Clone())
	if err != nil {
		return nil, err
	}
	var last net.Conn
	connector.Dialer(Dialer(func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		if last != nil {
			_ = last.Close() // Under sslmode=prefer, lib/pq leaves it open when it dials again without TLS.
		}
		last, err = dial(ctx, network, address)
		return last, err
	}))
	return connector.Connect(ctx)
}

// Dialer opens a socket for lib/pq. Its owner keeps hold of the socket, since no context interrupts lib/pq's reads.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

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
