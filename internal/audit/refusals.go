package audit

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
)

// Anonymous is the actor of a refusal whose caller is not known.
const Anonymous = "anonymous"

// Refusals are rate limited for each actor and replica, so that a flood cannot fill the database. Those
// over the limit are only counted, and the count is recorded every flushInterval.
const (
	refusalBurst    = 60
	refusalInterval = 2 * time.Second
	flushInterval   = 10 * time.Second
)

type Refusals struct {
	db  pg.DB
	log *slog.Logger

	mu     sync.Mutex
	actors map[string]*actorLimiter
}

type actorLimiter struct {
	*rate.Limiter
	unrecorded int
}

// NewRefusals returns a recorder. Run must be running for floods to be counted.
func NewRefusals(db pg.DB, log *slog.Logger) *Refusals {
	return &Refusals{db: db, log: log, actors: map[string]*actorLimiter{}}
}

// Note records err if it is a refusal, and returns it. Only the code is kept,
// because a message can quote parameters.
func (r *Refusals) Note(ctx context.Context, actor string, attempted msg.Message, err error) error {
	if fault.IsClientError(err) && r.allow(actor) {
		r.record(ctx, actor, msg.KindRefused, msg.RefusedTo(attempted, string(fault.From(err).Code)))
	}
	return err
}

func (r *Refusals) allow(actor string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.actors[actor]
	if a == nil {
		a = &actorLimiter{Limiter: rate.NewLimiter(rate.Every(refusalInterval), refusalBurst)}
		r.actors[actor] = a
	}
	if a.Allow() {
		return true
	}
	a.unrecorded++
	return false
}

// Run writes the counts of unrecorded refusals until ctx ends, and once more then.
func (r *Refusals) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(flushInterval):
		}
		for actor, count := range r.takeCounts() {
			r.record(ctx, actor, msg.KindRefusalsCounted, msg.RefusalsCounted(count))
		}
	}
}

func (r *Refusals) takeCounts() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[string]int{}
	for actor, a := range r.actors {
		if a.unrecorded > 0 {
			counts[actor], a.unrecorded = a.unrecorded, 0
		}
		if a.Tokens() >= refusalBurst {
			delete(r.actors, actor)
		}
	}
	return counts
}

func (r *Refusals) record(ctx context.Context, actor, kind string, message msg.Message) {
	ctx = context.WithoutCancel(ctx) // A caller that disconnects must not keep its refusal out of the log.
	err := r.db.Tx(ctx, func(tx pg.DB) error {
		return Write(ctx, tx, Event{Chain: "refusals:" + actor, Kind: kind, Actor: actor, Message: message})
	})
	if err != nil {
		r.log.Warn("a refusal was not recorded", "note", message.String(), "error", err)
	}
}
