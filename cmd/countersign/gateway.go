package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/tokens"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/metrics"
)

// drainTimeout is how long requests in progress get to finish at shutdown.
const drainTimeout = 15 * time.Second

// gateway is one replica, wired together. It holds everything that a reload does not replace.
type gateway struct {
	db       pg.DB
	log      *slog.Logger
	keys     *auth.Keys
	tokens   *tokens.Store
	refusals *audit.Refusals
	// metrics is nil unless they are served.
	metrics *metrics.Metrics
	// servesProfiler adds a CPU profile to them.
	servesProfiler bool

	// mu keeps a request from joining a generation that has been replaced.
	mu          sync.RWMutex
	current     *generation
	generations sync.WaitGroup
}

func newGateway(ctx context.Context, cat *catalog.Catalog, databaseURL string, log *slog.Logger) (*gateway, error) {
	db, err := openDatabase(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	log.Info("connected to PostgreSQL", "mode", db.Mode())
	unsafe, err := db.UnsafeSettings(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	for _, name := range unsafe {
		log.Warn("PostgreSQL's " + name +
			" is off, so a crash can lose acknowledged work and cause a second send; turn it on")
	}
	g := &gateway{
		db: db, log: log,
		keys: auth.NewKeys(db), tokens: tokens.New(db, cat.KeySource()), refusals: audit.NewRefusals(db, log),
	}
	g.current = g.newGeneration(cat, auth.NewProvider(cat.OIDC, cat.BaseURL))
	return g, nil
}

func (g *gateway) close() {
	g.tokens.Close()
	if err := g.db.Close(); err != nil {
		g.log.Debug("the database pool did not close cleanly", "error", err)
	}
}

// serve runs until ctx ends and the work in progress is done. handler is g, or leads to it.
// reconfigure runs meanwhile, and nothing else may replace the configuration.
func (g *gateway) serve(
	ctx context.Context, listener net.Listener, handler http.Handler, reconfigure func(context.Context) error,
) error {
	first := g.current
	running, ctx := errgroup.WithContext(ctx)
	if address := first.catalog.MetricsListen; address != "" {
		metricsListener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("metrics_listen: %w", err)
		}
		g.metrics = metrics.New(first.ops)
		running.Go(func() error { return serveHTTP(ctx, metricsListener, g.metrics.Handler(g.servesProfiler), g.log) })
	}
	if err := first.executor.RegisterReplica(ctx); err != nil {
		return err
	}
	first.handler = g.server(first).Handler()
	g.generations.Go(func() { first.run(ctx) })
	running.Go(func() error { g.refusals.Run(ctx); return nil })
	running.Go(func() error { return reconfigure(ctx) })
	running.Go(func() error { return serveHTTP(ctx, listener, handler, g.log) })
	err := running.Wait()
	close(g.current.replaced)
	g.generations.Wait()
	return err
}

// ServeHTTP hands a request to the current generation, which keeps it to its end.
func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.RLock()
	gen := g.current
	gen.requests.Add(1)
	g.mu.RUnlock()
	defer gen.requests.Add(-1)
	gen.handler.ServeHTTP(w, r)
}

func (g *gateway) ready(ctx context.Context) error { return ops.Ready(ctx, g.db) }

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      2 * time.Minute, // Longer than any ?wait.
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          httpErrorLog(log),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}

func (g *gateway) reloadOnRequest(ctx context.Context, requests <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-requests:
		}
		if err := g.reload(ctx); err != nil {
			g.log.Error("the configuration was not reloaded, and the running one stays", "error", err)
		}
	}
}

// reload reads the configuration again, and switches to it.
func (g *gateway) reload(ctx context.Context) error {
	cat, needRestart, err := g.current.catalog.LoadSuccessor()
	if err != nil {
		return err
	}
	if err := g.switchTo(ctx, cat); err != nil {
		return err
	}
	g.logReload(ctx, cat, needRestart)
	return nil
}

// switchTo replaces the current generation with one that runs cat, or else closes cat.
func (g *gateway) switchTo(ctx context.Context, cat *catalog.Catalog) error {
	old := g.current
	if err := preflight(cat); err != nil {
		cat.Close()
		return err
	}
	provider := old.provider // It has the provider's keys, and the provider may be down.
	if !reflect.DeepEqual(cat.OIDC, old.catalog.OIDC) || cat.BaseURL != old.catalog.BaseURL {
		provider = auth.NewProvider(cat.OIDC, cat.BaseURL)
	}
	next := g.newGeneration(cat, provider)
	if g.metrics != nil {
		g.metrics.Watch(next.ops)
	}
	next.handler = g.server(next).Handler()
	if err := old.ops.HandOver(ctx, next.ops); err != nil {
		cat.Close()
		return err
	}
	if err := next.executor.Upkeep.EndOutdatedAuthority(ctx); err != nil {
		g.log.Warn("the authority of people who were removed is refused, and will be ended for good at the next try",
			"error", err)
	}
	g.replace(ctx, next)
	return nil
}

// replace starts next, and has it take all requests from now on.
func (g *gateway) replace(ctx context.Context, next *generation) {
	if g.metrics != nil {
		g.metrics.ReadFrom(next.ops)
	}
	g.generations.Go(func() { next.run(ctx) })
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.current.replaced)
	g.current = next
}

func (g *gateway) logReload(ctx context.Context, cat *catalog.Catalog, needRestart []string) {
	for _, warning := range cat.Warnings.Condensed() {
		g.log.Warn(warning)
	}
	if len(needRestart) > 0 {
		g.log.Warn("these settings have changed, and keep their running values until a restart: " +
			strings.Join(needRestart, ", "))
	}
	err := g.db.Tx(ctx, func(tx pg.DB) error {
		return audit.Write(ctx, tx, audit.Event{
			Chain: "configuration:reloads", Kind: msg.KindReloaded, Actor: commandActor(),
			Message: msg.Reloaded(cat.Hash),
		})
	})
	if err != nil {
		g.log.Warn("the reload is not in the event log", "error", err)
	}
	g.log.Info("the configuration was reloaded", "hash", cat.Hash)
}
