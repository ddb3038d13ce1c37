package history

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Log is part of the event log, with what its events are about.
type Log struct {
	audit.Page
	// About has the operation of each chain that is one's, without its content.
	About map[string]*lifecycle.Brief
	// Incomplete is set if the filter on chains matched more than MaxPageSize operations, of which the newest count.
	Incomplete bool

	earlier map[string]string
}

// Events returns part of the event log. f.Chain may also be words that find operations, as in a search.
func (r *Reader) Events(ctx context.Context, v Viewer, f audit.Filter, limit int) (log Log, err error) {
	if err := v.requireSeesAll(); err != nil {
		return log, err
	}
	if _, notUUID := uuid.Parse(f.Chain); notUUID != nil && f.Chain != "" {
		rows, page, err := r.page(ctx, Filter{Search: f.Chain, Limit: MaxPageSize}, &pg.Where{})
		if err != nil {
			return log, err
		}
		f.OrOperations, log.Incomplete = idsOf(rows), page.Next != ""
	}
	if log.Page, err = audit.Browse(ctx, r.db, f, limit); err != nil {
		return log, err
	}
	var ids []uuid.UUID
	for _, e := range log.Events {
		if id, err := uuid.Parse(e.Chain); err == nil && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	found, err := r.findBrief(ctx, selectListed+` WHERE o.id = ANY($1::uuid[])`, pg.Array(ids))
	if err != nil {
		return log, err
	}
	log.About = map[string]*lifecycle.Brief{}
	for _, o := range found {
		log.About[o.ID.String()] = o
	}
	log.earlier, err = r.earlierSummaries(ctx, log)
	return log, err
}

// Actors lists who may be in the event log: Countersign, the agents, and the latest people to sign in.
func (r *Reader) Actors(ctx context.Context, v Viewer) ([]string, error) {
	if err := v.requireSeesAll(); err != nil {
		return nil, err
	}
	actors := []string{chain.System}
	for _, name := range catalog.Names(r.catalog.Agents) {
		actors = append(actors, identity.AgentActor(name))
	}
	people, err := audit.People(ctx, r.db)
	return append(actors, people...), err
}

// EvidenceOf decodes an event's evidence. An erased one is empty.
func EvidenceOf(e audit.Event) (evidence lifecycle.Evidence) {
	_ = json.Unmarshal(e.Evidence, &evidence) // Only nil fails to decode.
	return evidence
}
