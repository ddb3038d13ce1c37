package main

import (
	"context"
	"log"
	"os"

	"github.com/countersign/countersign/internal/stdio"
)

type mcpCmd struct{}

func (mcpCmd) Run(ctx context.Context) error {
	gateway, err := stdio.NewGateway(os.Getenv("COUNTERSIGN_URL"), os.Getenv("COUNTERSIGN_KEY"))
	if err != nil {
		return err
	}
	// However the client goes, the relay must live to end its conversation.
	surviveClosedOutput()
	ctx, stop := untilHangUp(ctx)
	defer stop()
	return stdio.NewRelay(gateway, buildVersion(), os.Stdout, log.New(os.Stderr, "", log.LstdFlags)).Run(ctx, os.Stdin)
}
