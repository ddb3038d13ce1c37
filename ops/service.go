// Package ops has the commands: all that agents and people can do to operations. The reads are in package history.
//
// Each reads top to bottom: authorize, load, read the object if need be, apply a
// transition of package lifecycle, and save. If someone else changed the operation
// meanwhile, it starts over. No lock is held while a person thinks or a target answers.
//
// The caller is always an argument, and authorization and audit happen here, so
// the console, the API and MCP cannot disagree. A method whose name ends in
// ForAgent takes an agent, and its namesake takes a person.
package ops

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/spans"
	"github.com/countersign/countersign/ops/store"
	"github.com/countersign/countersign/ops/worker"
)

// Service is what handlers call.
type Service struct {
	Catalog *catalog.Catalog
	// Observe, if set before use, is told of each commit: its events, and whether it went through the state table.
	Observe func(o *lifecycle.Operation, events []audit.Event, moved bool)

	// History has the reads.
	History *history.Reader

	store      *store.Store
	checker    *checks.Checker
	dispatcher *worker.Dispatcher
	replica    *store.Replica
	keys       *auth.Keys
	refusals   *audit.Refusals
	log        *slog.Logger

	// successor is set once a reload has replaced this service.
	successor atomic.Pointer[Service]

	perMinute map[string]*rate.Limiter
	waiters   *waiters
	followers *worker.Followers
}

// New returns one replica's service, and the executor that does its background work. The database must be migrated.
func New(c *catalog.Catalog, db pg.DB, refusals *audit.Refusals, log *slog.Logger) (*Service, *worker.Executor) {
	s := &Service{
		Catalog: c, checker: checks.New(c), replica: store.NewReplica(db, c.Hash), refusals: refusals, log: log,
		perMinute: map[string]*rate.Limiter{}, waiters: newWaiters(), followers: worker.NewFollowers(),
		keys: auth.NewKeys(db),
	}
	s.store = store.New(db, s.storeConfig(), log)
	s.History = history.New(c, db, s.store, s.checker.UndoingTool)
	s.dispatcher = worker.NewDispatcher(c.Targets, s.store, s.checker, log)
	for name, agent := range c.Agents {
		s.perMinute[name] = rate.NewLimiter(rate.Limit(agent.Limits.PerMinute)/60, agent.Limits.PerMinute)
	}
	return s, &worker.Executor{
		Store: s.store, Dispatcher: s.dispatcher, Replica: s.replica, Log: log, Followers: s.followers,
		Upkeep: &worker.Upkeep{
			Catalog: c, Store: s.store, Checker: s.checker, Replica: s.replica, Sources: s.dispatcher.Sources,
			Keys: s.keys,
		},
	}
}

func (s *Service) storeConfig() store.Config {
	config := store.Config{
		Hash: s.Catalog.Hash, Outbox: s.notifications, OnSaved: s.onSaved,
		StoredNames: s.checker.StoredNames, Operators: s.Catalog.Roles.Operator,
		Agents: map[string]limits.Agent{}, Targets: map[string]store.Target{}, Retain: map[string]time.Duration{},
	}
	config.RulesReadTrail = s.Catalog.RulesReadTrail
	for name, a := range s.Catalog.Agents {
		config.Agents[name] = history.AgentLimits(a.Limits)
	}
	for name, t := range s.Catalog.Targets {
		config.Targets[name] = store.Target{URL: t.URL, TargetLimits: limits.TargetLimits{
			Concurrency: t.Concurrency, WritesInTurn: t.WritesInTurn,
			RetryRatio: t.RetryBudget.Ratio, RetriesPerMinute: t.RetryBudget.PerMinute,
		}}
	}
	for name, tool := range s.Catalog.Tools {
		config.Retain[name] = tool.Retain
	}
	return config
}

// onSaved follows every commit: it logs, counts, and wakes whoever waits for the change.
func (s *Service) onSaved(c *lifecycle.Change) {
	for _, e := range c.Events {
		level := slog.LevelInfo
		if e.Kind == msg.KindApproved || e.Kind == msg.KindAttemptStarted {
			level = slog.LevelDebug // The steps between submission and outcome are routine, and in the event log.
		}
		s.log.LogAttrs(context.Background(), level, e.Kind, slog.String("id", e.Chain), slog.String("agent", c.Agent),
			slog.String("operation_id", c.OperationID), slog.String("tool", c.Tool), slog.String("state", e.State))
	}
	if s.Observe != nil {
		s.Observe(c.Operation, c.Events, c.Moved)
	}
	spans.AfterCommit(c)
	isDue := !c.DueAt.IsZero() && !c.DueAt.After(c.Now)
	mayEndTurn := len(c.TurnKeys()) > 0 && c.LeaseUntil.IsZero() && c.State != lifecycle.Pending
	if isDue || mayEndTurn {
		s.dispatcher.Wake(c.Target)
	}
	if c.AwaitsTurn() {
		s.followers.Exist(true)
	}
	if c.IsDone() || c.NeedsOperator() {
		s.followers.Wake()
	}
	gotError := c.Moved && c.Error != nil
	if c.IsDone() || gotError || slices.Contains(c.Notices, lifecycle.NoticeNotConnected) {
		s.waiters.release(c.ID, c.Operation)
	}
}

// NoteRefusal logs err if it is a refusal, and returns it.
func (s *Service) NoteRefusal(ctx context.Context, actor string, attempted msg.Message, err error) error {
	return s.refusals.Note(ctx, actor, attempted, err)
}

// Ready says why the database cannot take changes now, or returns nil.
func Ready(ctx context.Context, db pg.DB) error { return store.Ready(ctx, db) }

// commented makes an event for a stream, with what its actor wrote.
func commented(stream, kind, actor string, message msg.Message, comment string) audit.Event {
	evidence := lifecycle.Evidence{Comment: comment}.Encode()
	return audit.Event{Chain: stream, Kind: kind, Actor: actor, Message: message, Evidence: evidence}
}
