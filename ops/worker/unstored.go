package worker

import (
	"sync"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// quickRead is how long a submission waits for a read's answer, in order to store both in one commit.
const quickRead = 50 * time.Millisecond

// unstoredRead is a read that is sent before it is stored. Its sender stores it with its answer. If that is slow to
// come, its submitter stores it first as open work. Either way it is stored before the agent hears of it.
type unstoredRead struct {
	store *store.Store
	begun *lifecycle.Change

	once sync.Once
	// The commit's results are set before committed is closed.
	committed chan struct{}
	stored    *lifecycle.Operation
	err       error
}

func newUnstoredRead(s *store.Store, begun *lifecycle.Change) *unstoredRead {
	return &unstoredRead{store: s, begun: begun, committed: make(chan struct{})}
}

// await is for the submitter. It returns the read as it was first stored.
func (r *unstoredRead) await() (*lifecycle.Operation, error) {
	select {
	case <-r.committed:
	case <-time.After(quickRead):
		r.commitOnce(r.begun.Clone()) // The sender is still using r.begun.
	}
	return r.stored, r.err
}

// storeWith is for the sender. If the read has been stored without its answer, it returns that. Otherwise all is done.
func (r *unstoredRead) storeWith(answer target.Answer, now time.Time, tool *target.Tool) *lifecycle.Operation {
	answered := lifecycle.AnswerAtOnce(r.begun, now, answer, tool)
	r.commitOnce(answered)
	if r.err != nil {
		r.store.FreeReadSlot(r.begun.ID)
		return nil // The submitter has the error.
	} else if r.stored == answered.Operation {
		return nil
	}
	return r.stored
}

// commitOnce stores c if it is the first change to come, and otherwise waits for that one.
func (r *unstoredRead) commitOnce(c *lifecycle.Change) {
	r.once.Do(func() {
		defer close(r.committed)
		// The empty admission checks that the ID is still free, which the slot ensures only for a second.
		w := &store.Write{Change: c, Admission: &store.Admission{}, HasReadSlot: true}
		r.stored, r.err = c.Operation, fault.Catch(func() error { return r.store.Commit(w) })
	})
}
