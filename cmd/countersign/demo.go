package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/countersign/countersign/internal/demo"
	"github.com/countersign/countersign/internal/embeddedpg"
)

const demoAddr = "127.0.0.1:8080"

type demoCmd struct {
	Listen string `placeholder:"ADDR" help:"The console's address, on loopback (default: 127.0.0.1:8080, or a free port if that is taken)."`
}

func (c demoCmd) Run(ctx context.Context) error {
	ctx, stop := untilHangUp(ctx)
	defer stop()
	surviveClosedOutput()
	listener, err := demo.Listen(c.Listen, demoAddr)
	if err != nil {
		return err
	}
	log, flushLog := newLogger(slog.LevelWarn)
	defer flushLog()
	port, err := demo.FreePort()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "countersign-demo-")
	if err != nil {
		return err
	}
	err = withPrivateDatabase(ctx, embeddedpg.Options{Dir: dir, Log: log, TCPPort: port},
		func(ctx context.Context, server *embeddedpg.Server) error {
			standIns, err := demo.Start(ctx, "http://"+listener.Addr().String(), server.TCPURL("postgres"))
			if err != nil {
				return err
			}
			return errors.Join(serveDemo(ctx, standIns, server.URL(), listener, log), standIns.Close())
		})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // Ctrl-C during the start.
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func serveDemo(ctx context.Context, standIns *demo.Demo, dbURL string, listener net.Listener, log *slog.Logger) error {
	cat, err := standIns.Catalog()
	if err != nil {
		return err
	}
	g, err := newGateway(ctx, cat, dbURL, log)
	if err != nil {
		return err
	}
	defer g.close()
	return g.serve(ctx, listener, standIns.HoldPages(g), func(ctx context.Context) error {
		return openDemo(ctx, standIns, g)
	})
}

// openDemo greets, and then sets up the story in the language of the first browser. Agents are served meanwhile.
func openDemo(ctx context.Context, standIns *demo.Demo, g *gateway) error {
	defer standIns.ReleasePages()
	key, err := g.keys.Create(ctx, demo.Agent, "demo")
	if err != nil {
		return err
	}
	if _, err := fmt.Print(standIns.Greeting(key)); err != nil {
		return err
	}
	translated, err := standIns.AwaitBrowser(ctx)
	if translated != nil {
		err = g.switchTo(ctx, translated)
	}
	if err != nil {
		return err
	}
	// What an agent has done by now can rule a sample out, which is no reason to stop.
	if err := standIns.SubmitSamples(ctx, key); err != nil && ctx.Err() == nil {
		g.log.Warn("the demo lacks some of its samples", "error", err)
	}
	return nil
}
