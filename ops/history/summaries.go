package history

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/human"
)

// Summary returns what e's operation said when e was logged. It is empty for a stream's event, and once retention has erased it.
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

// earlierSummaries returns, by their digests, those of the revisions that log's events are about, and that have since been replaced.
func (r *Reader) earlierSummaries(ctx context.Context, log Log) (map[string]string, error) {
	summaries := map[string]string{}
	for _, e := range log.Events {
		_, isListed := summaries[e.Digest]
		o := log.About[e.Chain]
		if o == nil || o.Digest == e.Digest || isListed || o.Row.ReadOnly != nil {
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
	o, err := r.store.Load(id)
	if err != nil {
		return "", err
	}
	revisions, err := revisionsOf(Viewer{}, o)
	if err != nil {
		return "", err
	}
	revision, err := r.store.Revision(ctx, id, revisions.latest(func(e HistoryEntry) bool { return e.Digest == digest }))
	if revision == nil {
		return "", err
	}
	return cmp.Or(revision.Summary, human.Shorten(o.Tool+" "+string(revision.Params), catalog.MaxSummary)), nil
}
