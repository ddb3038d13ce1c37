package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/embeddedpg"
)

type serveCmd struct {
	Paused   bool       `help:"Pause every target before anything is sent."`
	Restored bool       `help:"Say that the database is an earlier copy, where nothing else shows that, as after copying its folder. Use it for one start."`
	Profiler bool       `help:"Also serve a CPU profile on metrics_listen, at /debug/pprof/profile."`
	LogLevel slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
}

func (c serveCmd) Run(ctx context.Context, path configPath) error {
	log, flushLog := newLogger(c.LogLevel)
	defer flushLog()
	reloads := catchHangUps()
	surviveClosedOutput()
	tuneGC()
	cat, err := catalog.Load(string(path))
	if err != nil {
		return err
	}
	if err := preflight(cat); err != nil {
		return err
	}
	if c.Profiler && cat.MetricsListen == "" {
		return fmt.Errorf("--profiler needs `metrics_listen` in %s", path)
	}
	for _, warning := range cat.Warnings.Condensed() {
		log.Warn(warning)
	}
	flushSpans := startTracing(ctx, log)
	defer flushSpans()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cat.Listen)
	if err != nil {
		return fmt.Errorf("%w; `listen` in %s sets the address", err, path)
	}
	serve := func(ctx context.Context, databaseURL string) error {
		g, err := newGateway(ctx, cat, databaseURL, log)
		if err != nil {
			return err
		}
		defer g.close()
		if err := c.applyFlags(ctx, g); err != nil {
			return err
		}
		log.Info("serving", "url", cat.BaseURL, "listen", listener.Addr().String())
		return g.serve(ctx, listener, g, func(ctx context.Context) error {
			g.reloadOnRequest(ctx, reloads)
			return nil
		})
	}
	if cat.DatabaseURL != "" {
		return serve(ctx, cat.DatabaseURL)
	}
	return withPrivateDatabase(ctx, embeddedpg.Options{Dir: cat.DataDir, Log: log},
		func(ctx context.Context, server *embeddedpg.Server) error { return serve(ctx, server.URL()) })
}

func (c serveCmd) applyFlags(ctx context.Context, g *gateway) error {
	g.servesProfiler = c.Profiler
	if c.Paused {
		if err := g.current.ops.PauseAllTargets(ctx, commandActor(), "Started with --paused."); err != nil {
			return err
		}
	}
	if c.Restored {
		return g.current.executor.NoticeMove(ctx, true)
	}
	return nil
}
