package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/renames"
	"github.com/countersign/countersign/ops/store"
)

const (
	// pollInterval is how soon a replica notices work that time or another
	// replica made due. Work that it made due itself wakes it at once.
	pollInterval = 250 * time.Millisecond
	// eraseInterval is how long content may outlive its `retain`.
	eraseInterval = 5 * time.Second
	// catchUpInterval bounds the finished operations that a search or the overview must read one by one.
	catchUpInterval = time.Second
	// sessionInterval is how soon a session that is no longer needed is closed, and forgetInterval how soon a dead
	// replica's are forgotten.
	sessionInterval, forgetInterval = 500 * time.Millisecond, time.Minute
	// foldInterval bounds the charges that a cap's check must add up. With no caps, only leftovers are cleared.
	foldInterval, idleFoldInterval = time.Second, time.Hour
)

// Executor is made by ops.New. Handlers never get it.
type Executor struct {
	Store      *store.Store
	Dispatcher *Dispatcher
	Upkeep     *Upkeep
	Replica    *store.Replica
	Log        *slog.Logger
	Followers  *Followers

	// errands are the connection checks, and the reads for other replicas, that are under way.
	errands sync.WaitGroup
}

// RegisterReplica enters this replica's configuration in the election, and notices a database that has moved. Call it
// once, before Run. It refuses a configuration that would lose business keys, totals or a pause.
func (e *Executor) RegisterReplica(ctx context.Context) error {
	if err := e.Store.Adopt(ctx, renames.OutlineOf(e.Upkeep.Catalog), store.AtStart); err != nil {
		return err
	}
	if err := e.Replica.Register(ctx); err != nil {
		return err
	}
	if err := e.NoticeMove(ctx, false); err != nil {
		return err
	}
	if err := e.Store.NoteStart(ctx); err != nil {
		return err
	}
	if err := e.Upkeep.EndOutdatedAuthority(ctx); err != nil {
		return err
	}
	return e.Store.SaveRetention(ctx)
}

// NoticeMove opens an incident if the database is not where it was, or if isStated says that it was restored.
func (e *Executor) NoticeMove(ctx context.Context, isStated bool) error {
	incident, err := e.Upkeep.NoticeMove(ctx, isStated)
	if err == nil && incident.IsOpen() {
		e.Log.Error(
			"the database may have forgotten sends, so every open write is in doubt; the console says what to do",
			"cause", incident.CauseMessage().String(), "from", incident.From)
	}
	return err
}

// Run works until ctx ends. It then claims nothing more, and returns once the attempts in flight have
// finished and been recorded. Lookups and object reads go on until process ends, so that a reload cuts none short.
func (e *Executor) Run(ctx, process context.Context) {
	fold := idleFoldInterval
	if len(e.Upkeep.Catalog.Caps) > 0 {
		fold = foldInterval
	}
	var loops sync.WaitGroup
	loops.Go(func() { e.Dispatcher.Run(ctx, process) })
	loops.Go(func() { e.every(ctx, fold, "fold charges", untilDone(e.Upkeep.FoldCharges)) })
	loops.Go(func() { e.every(ctx, pollInterval, "poll", e.poll) })
	loops.Go(func() { e.followElection(ctx) })
	loops.Go(func() { e.processFollowers(ctx) })
	loops.Go(func() { e.every(ctx, sessionInterval, "end idle sessions", e.Dispatcher.EndIdleSessions) })
	loops.Go(func() { e.every(ctx, forgetInterval, "forget sessions", e.Store.ForgetGoneSessions) })
	loops.Go(func() { e.every(ctx, forgetInterval, "forget trails", e.Store.ForgetOldTrails) })
	loops.Go(func() { e.every(ctx, eraseInterval, "erase", untilDone(e.Upkeep.Erase)) })
	loops.Go(func() { e.eraseReceipts(ctx) })
	loops.Go(func() { e.every(ctx, catchUpInterval, "count and index", e.Store.CatchUp) })
	loops.Go(func() { e.every(ctx, catchUpInterval, "vacuum", e.Store.Vacuum) })
	loops.Wait()
	e.errands.Wait()
}

func (e *Executor) poll(ctx context.Context) error {
	due, err := e.Store.Poll(ctx)
	if due.HasMoved {
		return e.NoticeMove(ctx, false)
	}
	for _, target := range due.Targets {
		e.Dispatcher.Wake(target)
	}
	for _, target := range due.Probes {
		e.errands.Go(func() {
			if err := e.Dispatcher.Probe(ctx, target); err != nil && ctx.Err() == nil {
				e.Log.Warn("a probe was not stored", "target", target, "error", err)
			}
		})
	}
	e.Followers.Exist(due.HasFollowers)
	e.Followers.Wake()
	if due.ObjectReads {
		e.errands.Go(func() { e.answerObjectReads(ctx) })
	}
	for more := due.Alarms; more && ctx.Err() == nil; {
		more, err = e.Upkeep.ProcessTimers(ctx)
	}
	return err
}

func (e *Executor) answerObjectReads(ctx context.Context) {
	reads, err := e.Store.TakeObjectReads(ctx)
	var answering errgroup.Group
	for _, read := range reads {
		answer := func() error { return e.Dispatcher.AnswerObjectRead(ctx, read) }
		answering.Go(func() error { return fault.Catch(answer) })
	}
	err = errors.Join(err, answering.Wait())
	if err != nil && ctx.Err() == nil {
		e.Log.Warn("a read for another replica was not answered", "error", err)
	}
}

// untilDone repeats a step for as long as it says that there may be more to do.
func untilDone(step func(context.Context) (more bool, err error)) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		for more := true; more && ctx.Err() == nil; {
			more, err = step(ctx)
		}
		return err
	}
}

// every runs step now and after each interval. It logs when step begins to fail, and when it stops.
func (e *Executor) every(ctx context.Context, interval time.Duration, name string, step func(context.Context) error) {
	failing := false
	for ctx.Err() == nil {
		err := fault.Catch(func() error { return step(ctx) })
		if err != nil && !failing && ctx.Err() == nil {
			e.Log.Warn("a background step is failing, and will be tried again", "step", name, "error", err)
		} else if err == nil && failing {
			e.Log.Info("a background step works again", "step", name)
		}
		failing = err != nil
		target.Sleep(ctx, interval)
	}
}
