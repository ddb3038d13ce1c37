package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/target"
)

const (
	pollInterval = time.Second
	// sendTimeout is the middle of what Standard Webhooks recommends.
	sendTimeout = 20 * time.Second
	// lease is how long a claimed row is reserved. If its replica dies, it is tried again after that.
	lease      = sendTimeout + 5*time.Second
	maxBackoff = 10 * time.Minute
	// giveUpAfter outlasts a receiver that is down for a long weekend.
	giveUpAfter = 72 * time.Hour
)

// Outbox delivers notices at least once, in no promised order. It shares
// nothing with the executor, so no receiver can hold up an operation.
type Outbox struct {
	Catalog *catalog.Catalog
	DB      pg.DB
	Log     *slog.Logger
	// Recipients returns, for each notice, the addresses that catalog.ToApprovers stands for.
	Recipients func(context.Context, []Notice) ([][]string, error)
}

// Run delivers until ctx ends. Each destination has its own loop.
func (o *Outbox) Run(ctx context.Context) {
	// Every destination that was gone gets another try.
	if err := o.DB.Exec(ctx, `DELETE FROM gone_channels`); err != nil && ctx.Err() == nil {
		o.Log.Warn("a receiver that answered 410 Gone is not tried again yet", "error", err)
	}
	var loops sync.WaitGroup
	for i, channel := range o.Catalog.Channels {
		if !slices.ContainsFunc(o.Catalog.Channels[:i], func(c catalog.Channel) bool { return c.ID == channel.ID }) {
			loops.Go(func() { o.serve(ctx, channel) })
		}
	}
	for ctx.Err() == nil {
		o.dropExpired(ctx)
		target.Sleep(ctx, time.Hour)
	}
	loops.Wait()
}

func (o *Outbox) serve(ctx context.Context, channel catalog.Channel) {
	for ctx.Err() == nil {
		wasBusy := false
		// Shutdown does not cancel a delivery that has begun, or the next start would repeat it.
		o.guard(channel, func() { wasBusy = o.deliverDue(context.WithoutCancel(ctx), channel) })
		if !wasBusy {
			target.Sleep(ctx, pollInterval)
		}
	}
}

// deliverDue reports whether there was anything to deliver.
func (o *Outbox) deliverDue(ctx context.Context, channel catalog.Channel) bool {
	b := webhookBatching
	if channel.Webhook == "" {
		b = digestBatching
	}
	rows := o.claim(ctx, channel, b)
	var deliveries sync.WaitGroup
	for some := range slices.Chunk(rows, b.perMessage) {
		deliveries.Go(func() { o.guard(channel, func() { o.deliver(ctx, channel, some) }) })
	}
	deliveries.Wait()
	return len(rows) > 0
}

// deliver sends rows as one message, and deletes them or sets the time of their next try.
func (o *Outbox) deliver(ctx context.Context, channel catalog.Channel, rows []outboxRow) {
	var retryAfter time.Duration
	var reached []string
	err := errPanic // It stays so unless send returns.
	o.guard(channel, func() { retryAfter, reached, err = o.send(ctx, channel, rows) })
	if errors.Is(err, errGone) {
		err = o.markGone(ctx, channel)
	}
	switch {
	case errors.Is(err, errPanic) && len(rows) > 1: // Halve the digest until the row that causes it is alone.
		o.deliver(ctx, channel, rows[:len(rows)/2])
		o.deliver(ctx, channel, rows[len(rows)/2:])
		return
	case err == nil:
		err = o.DB.Exec(ctx, `DELETE FROM outbox WHERE id = ANY($1::uuid[])`, pg.Array(idsOf(rows)))
	default:
		wait := backoff(rows[0].Tries, retryAfter)
		o.Log.Warn("a notification was not delivered, and will be tried again",
			"channel", channel.Name, "id", rows[0].Notice.ID, "in", wait, "error", truncateError(err))
		err = o.postpone(ctx, rows, wait, reached)
	}
	if err != nil {
		o.Log.Warn("a delivery was not recorded, and may be repeated", "channel", channel.Name, "error", err)
	}
}

// backoff doubles from one second with each try, and is at least what the receiver asked for, up to maxBackoff.
// Up to half of it is taken off at random, so that what failed together is not tried again together.
func backoff(tries int, retryAfter time.Duration) time.Duration {
	ceiling := min(time.Second<<min(max(tries-1, 0), 10), maxBackoff)
	return min(max(ceiling-time.Duration(rand.Int64N(int64(ceiling/2))), retryAfter), maxBackoff)
}

func (o *Outbox) postpone(ctx context.Context, rows []outboxRow, wait time.Duration, reached []string) error {
	return o.DB.Exec(ctx, `
		UPDATE outbox SET due_at = statement_timestamp() + make_interval(secs => $2),
			reached = ARRAY(SELECT unnest(reached) UNION SELECT unnest($3::text[])) WHERE id = ANY($1::uuid[])`,
		pg.Array(idsOf(rows)), wait.Seconds(), pg.Array(reached))
}

func idsOf(rows []outboxRow) []uuid.UUID {
	ids := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids
}

var errPanic = errors.New("the delivery panicked")

// guard runs fn, and logs a panic in it.
func (o *Outbox) guard(channel catalog.Channel, fn func()) {
	if bug, ok := errors.AsType[*fault.Panic](fault.Catch(func() error { fn(); return nil })); ok {
		o.Log.Error("a notification caused a panic",
			"channel", channel.Name, "panic", bug.Value, "stack", string(bug.Stack))
	}
}

// truncateError shortens an error for the log, since it may quote a receiver's reply of any length.
func truncateError(err error) string { return fmt.Sprintf("%.500s", err.Error()) }

// send gives a webhook every notice. Slack and mail get only those that are not outdated.
func (o *Outbox) send(
	ctx context.Context, channel catalog.Channel, rows []outboxRow,
) (retryAfter time.Duration, reached []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	switch current := slices.DeleteFunc(slices.Clone(rows), outboxRow.outdated); {
	case o.isGone(ctx, channel):
	case channel.Webhook != "":
		retryAfter, err = postWebhook(ctx, channel, rows[0])
	case len(current) == 0:
	case channel.Slack != "":
		retryAfter, err = postToSlack(ctx, channel, newMessage(channel.Locale, current, o.Catalog.BaseURL))
	default:
		reached, err = o.sendMail(ctx, channel, current)
	}
	return retryAfter, reached, err
}

// dropExpired also clears away what waited for a destination that is no longer configured.
func (o *Outbox) dropExpired(ctx context.Context) {
	dropped, _ := o.DB.Affect(ctx, `
		DELETE FROM outbox WHERE created_at < statement_timestamp() - make_interval(secs => $1)`, giveUpAfter.Seconds())
	if dropped > 0 {
		o.Log.Error("gave up on notifications that could not be delivered for three days", "count", dropped)
	}
}

// errGone says that a receiver answered 410, by which Standard Webhooks lets it ask for no more.
var errGone = errors.New("the receiver answered 410 Gone")

// markGone stops all replicas from sending to the channel.
func (o *Outbox) markGone(ctx context.Context, channel catalog.Channel) error {
	marked, err := o.DB.Affect(ctx, `INSERT INTO gone_channels VALUES ($1) ON CONFLICT DO NOTHING`, channel.ID)
	if marked > 0 {
		o.Log.Error("a receiver answered 410 Gone, so its notifications are dropped until the next reload or restart",
			"channel", channel.Name)
	}
	return err
}

// isGone reports whether the channel has been marked. If that cannot be read, one more try does no harm.
func (o *Outbox) isGone(ctx context.Context, channel catalog.Channel) (isGone bool) {
	_ = o.DB.Get(ctx, &isGone, `SELECT EXISTS (SELECT FROM gone_channels WHERE channel = $1)`, channel.ID)
	return isGone
}
