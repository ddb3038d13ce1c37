package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// The locks are flock(2) locks, which the kernel drops with their last holder.
// They are taken in this order.
const (
	// startLock is held while a server starts, and for the whole life of one
	// that Attach started, so that nobody joins a server about to go away.
	startLock = "turn.lock"
	// ownerLock is held by the process that started the server.
	ownerLock = "owner.lock"
	// serverLock is inherited by PostgreSQL's processes, so it is free only
	// when the last of them has gone. It holds the postmaster's process ID.
	serverLock = "server.lock"
)

const (
	// ownerGrace is how long to wait for the locks of a process that was just killed.
	ownerGrace   = 2 * time.Second
	pollInterval = 25 * time.Millisecond
)

var errLocked = errors.New("locked by another process")

// acquire locks path, or fails with errLocked once timeout has run out. Closing the file unlocks it.
func acquire(ctx context.Context, path string, timeout time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	err = poll(ctx, timeout, func() (bool, error) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, errLocked
		}
		return true, err
	})
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// poll calls try until it is done or timeout runs out, and returns its last error.
func poll(ctx context.Context, timeout time.Duration, try func() (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for {
		done, err := try()
		if done || !time.Now().Before(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
