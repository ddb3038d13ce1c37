package target

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// NotSentError is a failure that came before the target could have acted on the request.
// Every other error leaves open whether it did.
type NotSentError struct {
	Cause error
	// IsOutage is set if the target cannot be started or reached, and waiting may help.
	IsOutage bool
}

func (e *NotSentError) Error() string { return "nothing was sent: " + e.Cause.Error() }
func (e *NotSentError) Unwrap() error { return e.Cause }

func IsNotSent(err error) bool { return errors.As(err, new(*NotSentError)) }

// CauseOf leaves out the words "nothing was sent", so that a message does not say them twice.
func CauseOf(err error) error {
	if notSent, ok := errors.AsType[*NotSentError](err); ok {
		return notSent.Cause
	}
	return err
}

// CheckTimeLeft returns a NotSentError if ctx has ended, so that our own delay is not taken for the target's outage.
// It reads the clock, since the context's timer may not have fired yet. what names the exchange, such as "request".
func CheckTimeLeft(ctx context.Context, what string) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return &NotSentError{Cause: fmt.Errorf("the time for the %s had passed before it began", what)}
	}
	if ctx.Err() != nil {
		return &NotSentError{Cause: ctx.Err()}
	}
	return nil
}

// Sleep waits between two exchanges, or two rounds of background work. It returns false if ctx ends first.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
