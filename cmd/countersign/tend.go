package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign/countersign/internal/tokens"
)

// tendTokens asks the provider about those who have lent authority, and deletes the tokens that are no longer wanted, until ctx ends.
// It logs a failure once, and not at each try.
func (gen *generation) tendTokens(ctx context.Context) {
	var last error
	for ctx.Err() == nil {
		err := gen.catalog.RetainTokens(ctx, gen.givers.Tokens)
		if err == nil {
			err = gen.givers.AskAgain(ctx)
		}
		switch {
		case err == nil, ctx.Err() != nil, fmt.Sprint(err) == fmt.Sprint(last):
		case errors.Is(err, tokens.ErrOtherKey):
			gen.log.Error("this replica touches no stored token", "error", err)
		default:
			gen.log.Warn("a background step is failing, and will be tried again", "step", "tend tokens", "error", err)
		}
		last = err
		select {
		case <-ctx.Done():
		case <-time.After(gen.givers.Interval()):
		}
	}
}
