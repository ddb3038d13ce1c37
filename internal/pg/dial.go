package pg

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"

	"github.com/lib/pq"
)

// connect opens one of lib/pq's connections through dialer.
func (s settings) connect(ctx context.Context, dialer pq.Dialer) (driver.Conn, error) {
	config := s.config.Clone()
	opened, err := connectWith(ctx, config, dialer)
	if s.plainIfNoTLS && errors.Is(err, pq.ErrSSLNotSupported) {
		config.SSLMode = pq.SSLModeDisable
		return connectWith(ctx, config, dialer)
	}
	return opened, err
}

func connectWith(ctx context.Context, config pq.Config, dialer pq.Dialer) (driver.Conn, error) {
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	connector.Dialer(dialer)
	return connector.Connect(ctx)
}

// preferringPrimary makes a list of hosts lead to the one that takes writes. After a failover, the first may be a standby for good.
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
