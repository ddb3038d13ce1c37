package sqltarget

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// CheckStatement has the server parse a statement, and runs nothing.
func (c *Client) CheckStatement(ctx context.Context, sql string) error {
	return c.inspect(ctx, func(tx *conn) error {
		prepared, err := tx.prepare(strings.TrimSpace(sql))
		if err == nil {
			tx.closeStatement(prepared)
		}
		return err
	})
}

// ErrNotChecked marks the error of a check that could not be made, as opposed to one that failed.
var ErrNotChecked = errors.New("was not checked")

func (c *Client) inspect(ctx context.Context, do func(*conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	switch err := c.transact(ctx, readAnywhere, do); {
	case err == nil:
		return nil
	case isTransient(err):
		return fmt.Errorf("%w: %s", ErrNotChecked, c.credentials.Describe(err))
	default:
		return errors.New(c.credentials.Describe(err))
	}
}
