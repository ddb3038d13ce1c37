package store

import (
	"context"
	"strings"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// FollowedLinks returns those that reads in o's trail have followed with nobody asked.
func (s *Store) FollowedLinks(ctx context.Context, o *lifecycle.Brief) (links []approvals.FollowedLink, err error) {
	err = s.db.Select(ctx, &links, `SELECT DISTINCT operation, hash, choices FROM followed_links
		WHERE scope = ANY($1::uuid[]) AND expires_at > statement_timestamp()`, pg.Array(scopeIDs(o)))
	return links, err
}

func (w *Write) followsLink() bool { return w.Row.Version == 0 && w.Egress.Pass.Link != nil }

// noOtherLinkWasFollowed keeps reads that are made side by side from each having the whole of the bound on choices.
func noOtherLinkWasFollowed(q *statement) string {
	var checks []string
	for _, w := range q.writes {
		if w.followsLink() {
			checks = append(checks, q.call("links_followed_in", pg.Array(scopeIDs(&w.Brief)))+
				` <@ coalesce(`+q.Param(pg.Array(w.Admission.FollowedLinks))+`::uuid[], '{}')`)
		}
	}
	if checks == nil {
		return ""
	}
	return `(` + strings.Join(checks, ` AND `) + `)`
}

func noteFollowedLinks(q *statement) string {
	shape := pg.Shape{"operation uuid", "scope uuid", "lasts bigint", "choices bigint", "hash bytea"}
	rows := q.rows(shape, func(rows *pg.Columns, w *Write) {
		if !w.followsLink() {
			return
		}
		for _, scope := range w.TrailScopes() {
			lasts := scope.Lasts + TrailSlack
			rows.Add(w.ID, scope.ID, int(lasts.Milliseconds()), w.Egress.Pass.Link.Choices, w.Egress.Pass.Link.Hash)
		}
	})
	return around(`INSERT INTO followed_links
		SELECT scope, operation, statement_timestamp() + lasts * interval '1 ms', choices, hash FROM`, rows, ifStored)
}
