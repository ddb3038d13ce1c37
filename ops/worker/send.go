package worker

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/spans"
	"github.com/countersign/countersign/ops/store"
)

const (
	// recordRetry is the pause between tries at storing an answer.
	recordRetry = 250 * time.Millisecond
	// recordTries is how often a running database may refuse an answer. The last tries omit its result, a likely cause.
	recordTries, triesWithResult = 60, 40
	// recordGrace is how long a replica that is shutting down goes on trying to store an answer.
	recordGrace = 10 * time.Second
)

// do takes leased work to its end: the read that must come first, if any, and then the send, if one has begun.
func (d *Dispatcher) do(ctx context.Context, w *Work) (err error) {
	switch w.Op.State {
	case lifecycle.Queued:
		w, err = d.Verify(ctx, w)
	case lifecycle.Unknown:
		w, err = d.Reconcile(ctx, w)
	case lifecycle.Succeeded:
		return d.Confirm(ctx, w)
	}
	if w == nil {
		return err
	}
	answer := d.Send(ctx, w)
	recording, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(recordGrace, giveUp) })()
	return d.RecordAnswer(recording, w, answer)
}

// Send hands a committed attempt's request to the target. Cancelling ctx does
// not interrupt it: the attempt has a deadline of its own.
func (d *Dispatcher) Send(ctx context.Context, w *Work) target.Answer {
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), w.deadline)
	defer cancel()
	o, span := w.Op, spans.Attempt(w.Op)
	if o.Attempts[len(o.Attempts)-1].NeedsRenewal() {
		go d.keepRenewing(ctx, w)
	}
	delivery := target.Delivery{Request: o.Revision.Request, IdempotencyKey: o.IdempotencyKey}
	if !o.Labels.Has(target.Egress) { // The agent chooses a trace's ID, and no approver sees it.
		delivery.Traceparent = span.Traceparent
	}
	answer := d.checker.StoredCall(o).Send(ctx, delivery)
	span.EndAttempt(answer.Outcome)
	if lifecycle.WantsLookupFirst(answer, d.checker.Tool(o)) {
		answer.Finding = d.lookUpAfterError(ctx, o)
	}
	return answer
}

// afterErrorTimeout bounds the lookup for which an agent's error is held back.
const afterErrorTimeout = 10 * time.Second

func (d *Dispatcher) lookUpAfterError(ctx context.Context, o *lifecycle.Operation) *target.Finding {
	ctx, cancel := context.WithTimeout(ctx, afterErrorTimeout)
	defer cancel()
	span := spans.Read(o, "lookup")
	finding := d.checker.LookupCall(o).LookUp(ctx, false)
	span.EndLookup(finding.Match)
	return &finding
}

// keepRenewing keeps an attempt's short lease from running out, until ctx ends.
func (d *Dispatcher) keepRenewing(ctx context.Context, w *Work) {
	for target.Sleep(ctx, lifecycle.RenewEvery) {
		if err := d.RenewLease(w); err != nil {
			d.log.Warn("an attempt's lease was not renewed", "id", w.Op.ID, "error", err)
		}
	}
}

// RenewLease extends the lease of an attempt that is in flight.
func (d *Dispatcher) RenewLease(w *Work) error {
	_, err := d.store.Update(w.Op.ID, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
		return lifecycle.RenewLease(o, w.Op), nil
	})
	return err
}

// RecordAnswer stores an attempt's answer. It keeps trying until ctx ends, because
// only this replica knows the answer, and a late "applied" still counts.
func (d *Dispatcher) RecordAnswer(ctx context.Context, w *Work, answer target.Answer) error {
	signal := answer.Signal
	if answer.Outcome == target.Applied {
		signal.Throttle = 0
	}
	// The signal goes first, so that the operation is not due again before the target is held.
	signalErr := d.saveSignal(ctx, w.Op.Target, signal, w.isTrial)
	stored := w.Op
	if w.unstored != nil {
		stored = w.unstored.storeWith(answer, w.now(), d.checker.Tool(w.Op))
	}
	if stored == nil {
		return nil
	}
	if signalErr == nil && fault.Catch(func() error { return d.recordUnchanged(w, stored, answer) }) == nil {
		return nil
	}
	for refusals := 0; ; {
		if signalErr != nil {
			signalErr = d.saveSignal(ctx, w.Op.Target, signal, w.isTrial)
		}
		if refusals == triesWithResult {
			answer.Result, answer.Excerpt, answer.Problem = nil, "", "the reply could not be stored"
			answer.Finding = nil
		}
		err := d.reloadAndRecord(w.Op, answer)
		if !fault.Is(err, fault.Unavailable) {
			refusals++
		}
		if err == nil || refusals == recordTries || !target.Sleep(ctx, recordRetry) {
			return err
		}
	}
}

// recordUnchanged spares a load in the usual case, in which nothing else has touched the operation since it was leased.
func (d *Dispatcher) recordUnchanged(w *Work, stored *lifecycle.Operation, answer target.Answer) error {
	o := new(*stored)
	o.Now = w.now()
	return d.store.Save(lifecycle.RecordAnswer(o, w.Op, answer, d.checker.Tool(o)))
}

func (d *Dispatcher) reloadAndRecord(sent *lifecycle.Operation, answer target.Answer) error {
	_, err := d.store.Update(sent.ID, func(o *lifecycle.Operation) (*lifecycle.Change, error) {
		return lifecycle.RecordAnswer(o, sent, answer, d.checker.Tool(o)), nil
	})
	return err
}

// markNotSent follows a commit that the database never confirmed. If it did commit,
// its attempts are ours, and we know that they were not sent. Saying so spares
// them an unknown outcome; failing to costs only that.
func (d *Dispatcher) markNotSent(unconfirmed ...*store.Write) {
	answer := target.Answer{Outcome: target.NotSent, Problem: "the database did not confirm the attempt"}
	for _, c := range unconfirmed {
		if c.Began && d.reloadAndRecord(c.Operation, answer) != nil {
			return
		}
	}
}
