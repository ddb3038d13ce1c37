// Share runs a command with one PostgreSQL and one build directory for all the end-to-end packages
// that it tests, and removes both when the command ends.
//
//	go run ./e2e/internal/share go test ./e2e/...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "share:", err)
		os.Exit(1)
	}
}

func run(command []string) (err error) {
	if len(command) == 0 {
		return errors.New("usage: share COMMAND [ARGUMENT...]")
	}
	// A signal ends the command, and this process stays to clean up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	buildDir, err := os.MkdirTemp("", "countersign-e2e-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(buildDir)) }()
	server, err := pgtest.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), harness.BuildDirVariable+"="+buildDir, harness.PostgresVariable+"="+server.URL())
	return cmd.Run()
}
