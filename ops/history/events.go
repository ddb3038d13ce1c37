package history

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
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
	if f.Actor != "" {
		f.OrActors, err = r.labelsNamed(ctx, f.Actor)
		if err != nil {
			return log, err
		}
	}
	log.Page, err = audit.Browse(ctx, r.db, f, limit)
	if err != nil {
		return log, err
	}
	var ids []uuid.UUID
	for _, e := range log.Events {
		if id, err := uuid.Parse(e.Chain); err == nil {
			ids = append(ids, id)
		}
	}
	found, err := r.Briefs(ctx, v, ids)
	if err != nil {
		return log, err
	}
	log.About = map[string]*lifecycle.Brief{}
	for id, o := range found {
		log.About[id.String()] = o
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

// Summary returns what e's operation said when e was logged. It is empty for a stream's event, or once it is erased.
func (log Log) Summary(e audit.Event) string {
	o := log.About[e.Chain]
	switch {
	case o == nil:
		return ""
	case o.Digest == e.Digest:
		return o.Summary
	default:
		return log.earlier[e.Digest]
	}
}

// earlierSummaries returns, by digest, the summaries of the replaced revisions that log's events are about.
func (r *Reader) earlierSummaries(ctx context.Context, log Log) (map[string]string, error) {
	summaries := map[string]string{}
	for _, e := range log.Events {
		_, isListed := summaries[e.Digest]
		o := log.About[e.Chain]
		if o == nil || o.Digest == e.Digest || isListed || o.Row.Unreadable != nil {
			continue
		}
		summary, err := r.summaryOf(ctx, o.ID, e.Digest)
		if err != nil {
			return nil, err
		}
		summaries[e.Digest] = summary
	}
	return summaries, nil
}

// summaryOf tells a revision from a release that kept no summary by its tool and its parameters.
func (r *Reader) summaryOf(ctx context.Context, id uuid.UUID, digest string) (string, error) {
	o, err := r.store.LoadOrStub(id)
	if err != nil {
		return "", err
	}
	revisions, err := revisionsOf(Viewer{}, o)
	if err != nil {
		return "", err
	}
	number := revisions.latest(func(e HistoryEntry) bool { return e.Digest == digest })
	revision, err := r.store.Revision(ctx, id, number)
	if revision == nil {
		return "", err
	}
	return cmp.Or(revision.Summary, human.Shorten(o.Tool+" "+string(revision.Params), catalog.MaxSummary)), nil
}
