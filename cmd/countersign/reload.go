package main

import (
	"context"
	"os"
	"reflect"
	"strings"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
)

// reloadOnRequest reloads once for each request, until ctx ends.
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

// reload reads the configuration again, and replaces the current generation with one that runs it.
func (g *gateway) reload(ctx context.Context) error {
	old := g.current
	cat, needRestart, err := old.catalog.LoadSuccessor()
	if err != nil {
		return err
	}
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
		g.log.Warn("the authority of people who were removed is refused, and will be ended for good at the next try", "error", err)
	}
	g.replace(ctx, next)
	g.logReload(ctx, cat, needRestart)
	return nil
}

func (g *gateway) logReload(ctx context.Context, cat *catalog.Catalog, needRestart []string) {
	for _, warning := range cat.Warnings.Condensed() {
		g.log.Warn(warning)
	}
	if len(needRestart) > 0 {
		g.log.Warn("these settings have changed, and keep their running values until a restart: " + strings.Join(needRestart, ", "))
	}
	err := g.db.Tx(ctx, func(tx pg.DB) error {
		return audit.Write(ctx, tx, audit.Event{Chain: "configuration:reloads", Kind: "reloaded", Actor: commandActor(), Message: msg.Reloaded(cat.Hash)})
	})
	if err != nil {
		g.log.Warn("the reload is not in the event log", "error", err)
	}
	g.log.Info("the configuration was reloaded", "hash", cat.Hash)
}
