package ops_test

import (
	"context"
	"log/slog"
	"sync"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/worker"
)

// replica is one running service. The model plays its executor, and does so only through this file.
type replica struct {
	service  *ops.Service
	executor *worker.Executor

	mu     sync.Mutex
	handed []*worker.Work
}

func newReplica(db pg.DB, c *catalog.Catalog) *replica {
	log := slog.New(slog.DiscardHandler)
	r := &replica{}
	r.service, r.executor = ops.New(c, db, audit.NewRefusals(db, log), log)
	return r
}

// takeDirectSends lets a submission or a last approval begin the attempt. takeHanded then returns it.
func (r *replica) takeDirectSends() {
	for _, target := range targetNames {
		r.executor.Dispatcher.OnLeased(target, func(w *worker.Work) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.handed = append(r.handed, w)
		})
	}
}

func (r *replica) takeHanded() (work []*worker.Work) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work, r.handed = r.handed, nil
	return work
}

func (r *replica) leave(ctx context.Context) error { return r.executor.Replica.Leave(ctx) }

func (r *replica) claim(ctx context.Context, target string) ([]*worker.Work, error) {
	work, _, err := r.executor.Dispatcher.Claim(ctx, target)
	return work, err
}

func (r *replica) verify(ctx context.Context, w *worker.Work) (*worker.Work, error) {
	return r.executor.Dispatcher.Verify(ctx, w)
}

func (r *replica) reconcile(ctx context.Context, w *worker.Work) (*worker.Work, error) {
	return r.executor.Dispatcher.Reconcile(ctx, w)
}

func (r *replica) send(ctx context.Context, w *worker.Work) target.Answer {
	return r.executor.Dispatcher.Send(ctx, w)
}

func (r *replica) record(ctx context.Context, w *worker.Work, answer target.Answer) error {
	return r.executor.Dispatcher.RecordAnswer(ctx, w, answer)
}

func (r *replica) processTimers(ctx context.Context) error {
	_, err := r.executor.Upkeep.ProcessTimers(ctx)
	return err
}

func (r *replica) probe(ctx context.Context, target string) error {
	return r.executor.Dispatcher.Probe(ctx, target)
}

func (r *replica) applyConfiguration(ctx context.Context) (done bool, err error) {
	return r.executor.Upkeep.ApplyConfiguration(ctx)
}

// targetLock names the lock under which a target's attempts begin.
func targetLock(target string) string { return "target " + target }
