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
		r.commitOnce(r.begun.Clone) // The sender is still using r.begun.
	}
	return r.stored, r.err
}

// storeWith is for the sender. If the read has been stored without its answer, it returns that. Otherwise all is done.
func (r *unstoredRead) storeWith(answer target.Answer, now time.Time, tool *target.Tool) *lifecycle.Operation {
	r.commitOnce(func() *lifecycle.Change { return lifecycle.AnswerAtOnce(r.begun, now, answer, tool) })
	if r.err != nil {
		r.store.FreeReadSlot(r.begun.ID)
		return nil // The submitter has the error.
	} else if r.stored.State != lifecycle.Executing {
		return nil
	}
	return r.stored
}

// commitOnce stores the first caller's change. The other caller waits for that.
func (r *unstoredRead) commitOnce(change func() *lifecycle.Change) {
	r.once.Do(func() {
		defer close(r.committed)
		r.err = fault.Catch(func() error {
			// The empty admission checks that the ID is still free, which the slot ensures only for a second.
			w := &store.Write{Change: change(), Admission: &store.Admission{}, HasReadSlot: true}
			r.stored = w.Operation
			return r.store.Commit(w)
		})
	})
}
