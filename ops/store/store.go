// Package store loads operations and commits their changes. Every write to them is here.
//
// It uses optimistic locking: one statement stores a change with its events and
// notices, on condition that the operation still has the version that was loaded.
// Concurrent callers share statements (group commit). Only limits that span
// operations take a lock: an agent's in admit.go, a target's in gate.go, and in triggers a business key or a cap.
package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/batch"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/renames"
)

// Config is what the store needs of the configuration.
type Config struct {
	// Hash identifies it in the election.
	Hash    string
	Agents  map[string]limits.Agent
	Targets map[string]Target
	// StoredNames is set by Adopt.
	StoredNames *renames.StoredNames
	// Operators has the entries of the operators' role.
	Operators []string
	// Retain has each tool's `retain`.
	Retain map[string]time.Duration
	// Outbox returns the notifications to store with a change.
	Outbox func(*lifecycle.Change) []Notification
	// OnSaved is called after each change has been committed.
	OnSaved func(*lifecycle.Change)
}

// Target is a configured target.
type Target struct {
	// URL is its address. A throttle or an outage that was stored for another one does not count.
	URL string
	limits.TargetLimits
}

// Notification is one row of the outbox.
type Notification struct {
	Channel string
	JSON    []byte
	// Summary is empty unless the channel asks for it.
	Summary string
}

// Store is safe for concurrent use.
type Store struct {
	config Config
	db     pg.DB
	log    *slog.Logger
	// witness is shared by the stores of one process, so that it outlasts a reload.
	witness *witness

	loads      *batch.Batcher[uuid.UUID, *lifecycle.Operation]
	finds      *batch.Batcher[FindQuery, FindResult]
	saves      *batch.Batcher[*lifecycle.Change, error]
	holdings   *batch.Batcher[string, []approvals.Delegation]
	tellings   *batch.Batcher[Telling, struct{}]
	admissions map[string]*batch.Batcher[InsertRequest, error]
}

// New returns the store on a migrated database.
func New(db pg.DB, config Config, log *slog.Logger) *Store {
	s := &Store{config: config, db: db, log: log, witness: &witness{}, admissions: map[string]*batch.Batcher[InsertRequest, error]{}}
	s.loads, s.finds, s.saves = batch.New(s.loadBatch), batch.New(s.findBatch), batch.NewSized(s.saveBatch, sizeOf)
	s.holdings, s.tellings = batch.New(s.delegationsOfBatch), batch.New(s.tellingBatch)
	for agent := range config.Agents {
		s.admissions[agent] = batch.NewSized(s.admitBatch, InsertRequest.Size)
	}
	return s
}

// StoredCap is the name under which a cap's totals are stored.
func (s *Store) StoredCap(name string) string { return s.config.StoredNames.Cap(name) }

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) { return s.db.Now(ctx) }
