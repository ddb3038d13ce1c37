package store

import (
	"fmt"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/audit/chain"
)

// notGoneBack is notRestored, and also fails the statement if the database lacks what the witness in $1 saw.
const notGoneBack = `(SELECT require_same_place() AND require_not_gone_back($1))`

// witness is what this process remembers of its latest commits. A database that lacks them has gone back, whatever
// PostgreSQL says of itself: some providers forbid the functions that show that, and a disk snapshot fools them.
type witness struct {
	mu sync.Mutex
	// beats counts the heartbeats of all replicas, as of this one's last, which was at beatAt.
	beats  int64
	beatAt time.Time
	event  chain.Event
}

func (w *witness) noteEvents(stored []chain.Event) {
	if len(stored) == 0 {
		return
	}
	last := stored[len(stored)-1]
	w.mu.Lock()
	defer w.mu.Unlock()
	w.event = chain.Event{Chain: last.Chain, Seq: last.Seq, At: last.At}
}

func (w *witness) noteBeat(beats int64, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.beats, w.beatAt = beats, at
}

// argument gives it as a value of the SQL type witness.
func (w *witness) argument() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprintf("(%d,%s,%s,%d,%s)",
		w.beats, w.beatAt.Format(time.RFC3339Nano), w.event.Chain, w.event.Seq, w.event.At.Format(time.RFC3339Nano))
}

// TakeOverFrom keeps what the store of the configuration before a reload has witnessed. Call it before s is used.
func (s *Store) TakeOverFrom(previous *Store) { s.witness = previous.witness }
