// Package store loads operations and commits their changes. Every write to them is here.
//
// An operation is in the small table open_operations until it is done, and then in history, sealed.
// Each step is one read and one statement (statement.go). That stores a change with its events and notices,
// on condition that the operation still has the version that was loaded, and that the limits which the
// change relied on still hold (guard.go). Concurrent callers share statements (group commit).
package store

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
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
	// RulesReadTrail is set if the replies of tools without labels join trails too.
	RulesReadTrail bool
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

	loads    *batch.Batcher[uuid.UUID, *row]
	finds    *batch.Batcher[FindQuery, FindResult]
	holdings *batch.Batcher[string, []approvals.Delegation]
	tellings *batch.Batcher[Telling, struct{}]

	mu     sync.Mutex
	writes map[batchKey]*batch.Batcher[*Write, error]

	// The last two belong to Vacuum.
	writesSinceVacuum atomic.Int64
	writesAtLastLook  int64
	wasBusy           bool
}

// New returns the store on a migrated database.
func New(db pg.DB, config Config, log *slog.Logger) *Store {
	s := &Store{config: config, db: db, log: log, witness: &witness{}}
	s.writes = map[batchKey]*batch.Batcher[*Write, error]{}
	s.loads = batch.New(s.loadBatch)
	s.finds = batch.New(s.findBatch)
	s.holdings = batch.New(s.delegationsOfBatch)
	s.tellings = batch.New(s.tellingBatch)
	return s
}

// StoredCap is the name under which a cap's totals are stored.
func (s *Store) StoredCap(name string) string { return s.config.StoredNames.Cap(name) }

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) { return s.db.Now(ctx) }
