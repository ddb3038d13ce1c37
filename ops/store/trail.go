package store

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
)

// A reply joins its trails in the commit that stores it. So no agent can read a reply, on any replica, before every
// later check sees it.

// TrailSlack is how much longer than it must a tool stays in a trail. Its further replies in that time write nothing.
const TrailSlack = time.Minute

var replyShape = pg.Shape{"operation uuid", "scope uuid", "tool text", "labels text", "lasts bigint"}

func (c *Config) addReply(rows *pg.Columns, o *lifecycle.Brief, labels target.Labels) {
	if len(labels) == 0 && !c.RulesReadTrail {
		return
	}
	for _, scope := range o.TrailScopes() {
		rows.Add(o.ID, scope.ID, o.Tool, strings.Join(labels, " "), int(scope.Lasts.Milliseconds()))
	}
}

// joinTrails writes its rows in one order on every replica, so that it cannot deadlock.
func joinTrails(rows, where string) string {
	const until = `statement_timestamp() + lasts * interval '1 ms'`
	const hasRunOut = `t.expires_at <= statement_timestamp()`
	return around(`INSERT INTO trails AS t
		SELECT DISTINCT ON (scope, tool, labels) scope, operation, statement_timestamp(),
			`+until+` + interval '`+TrailSlack.String()+`', tool, labels FROM`, rows, where+` AND NOT EXISTS (
			SELECT FROM trails
			WHERE scope = r.scope AND tool = r.tool AND labels = r.labels AND expires_at >= `+until+`)
		ORDER BY scope, tool, labels, operation
		ON CONFLICT (scope, tool, labels) DO UPDATE SET expires_at = greatest(t.expires_at, excluded.expires_at),
			operation = CASE WHEN `+hasRunOut+` THEN excluded.operation ELSE t.operation END,
			first_at = CASE WHEN `+hasRunOut+` THEN excluded.first_at ELSE t.first_at END`)
}

func noteReplies(q *statement) string {
	rows := q.rows(replyShape, func(rows *pg.Columns, w *Write) {
		if w.Moved && w.HasReply() {
			q.config.addReply(rows, &w.Brief, w.Labels)
		}
	})
	if rows == "" {
		return ""
	}
	return joinTrails(rows, ifStored)
}

// NoteRetold puts stored replies in the trails of their operations as they are given here, with those labels.
func (s *Store) NoteRetold(ctx context.Context, retold []lifecycle.Brief) error {
	rows := pg.NewColumns(len(replyShape))
	for _, o := range retold {
		s.config.addReply(rows, &o, o.Labels)
	}
	if rows.Empty() {
		return nil
	}
	return s.db.Exec(ctx, joinTrails(replyShape.Unnest(1), ` WHERE true`), pg.Args(rows)...)
}

// trailSQL gives a row with no tool during an incident, and for an hour after it was noticed.
const trailSQL = `
	SELECT tool, labels, operation, first_at AS at FROM trails
	WHERE scope = ANY($1::uuid[]) AND expires_at > statement_timestamp()
	UNION ALL
	SELECT '', '', NULL, last_noticed_at FROM lineage
	WHERE id = 1 AND (noticed_at IS NOT NULL OR last_noticed_at > statement_timestamp() - make_interval(secs => $2))`

// Trail returns the replies that o's agent may have read by now.
func (s *Store) Trail(ctx context.Context, o *lifecycle.Brief) (approvals.Trail, error) {
	return readTrail(ctx, s.db, o)
}

// Trail is Store.Trail, under a target's lock.
func (l *Locked) Trail(ctx context.Context, o *lifecycle.Brief) (approvals.Trail, error) {
	return readTrail(ctx, l.db, o)
}

func readTrail(ctx context.Context, db pg.DB, o *lifecycle.Brief) (trail approvals.Trail, err error) {
	var rows []struct {
		approvals.Reply
		Labels string
	}
	err = db.Select(ctx, &rows, trailSQL, pg.Array(scopeIDs(o)), approvals.TrailOfCaller.Seconds())
	for _, r := range rows {
		r.At = r.At.UTC()
		if r.Exists() {
			trail = trail.With(approvals.TrailOf(r.Reply, strings.Fields(r.Labels)))
		} else {
			trail = trail.With(approvals.TrailWithGap())
		}
	}
	return trail, err
}

func scopeIDs(o *lifecycle.Brief) (ids []uuid.UUID) {
	for _, scope := range o.TrailScopes() {
		ids = append(ids, scope.ID)
	}
	return ids
}

// ForgetOldTrails deletes what no longer counts. It passes over the rows that a reply is renewing.
func (s *Store) ForgetOldTrails(ctx context.Context) error {
	return s.db.Exec(ctx, `
		WITH links AS (DELETE FROM followed_links WHERE expires_at < statement_timestamp())
		DELETE FROM trails WHERE (scope, tool, labels) IN (SELECT scope, tool, labels FROM trails
			WHERE expires_at < statement_timestamp() FOR UPDATE SKIP LOCKED)`)
}
