package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/tokens"
	"github.com/countersign/countersign/ops/lifecycle"
)

const (
	// SelectDelegations begins a query for Delegations. It reads each giver as the provider last described them.
	SelectDelegations = `SELECT d.terms, d.expires_at, d.used, d.revoked_at, d.revoked_by, d.confirmed_until,
		d.confirmed_by, p.person, p.vouched_until, EXISTS (SELECT FROM tokens
			WHERE name = '` + tokens.PersonPrefix + `' || d.giver AND sealed IS NOT NULL) AS can_ask_again
		FROM delegations d LEFT JOIN people p ON p.key = d.giver`
	// InForce chooses the delegations that are neither revoked nor expired.
	InForce = `d.revoked_at IS NULL AND d.expires_at > statement_timestamp()`
	// Usable chooses those of them whose StopsAt has not come.
	Usable = InForce + ` AND (p.vouched_until IS NULL
		OR greatest(p.vouched_until, d.confirmed_until) > statement_timestamp())`
	// maxHeld bounds the covers of one deputy, and the grants that are tried for one operation.
	maxHeld = 100
)

// Delegations runs a query that begins with SelectDelegations.
func Delegations(ctx context.Context, db pg.DB, query string, args ...any) ([]approvals.Delegation, error) {
	var rows []struct {
		Terms, Person                           []byte
		ExpiresAt                               time.Time
		Used                                    int
		RevokedAt, VouchedUntil, ConfirmedUntil sql.NullTime
		RevokedBy, ConfirmedBy                  string
		CanAskAgain                             bool
	}
	if err := db.Select(ctx, &rows, query, args...); err != nil {
		return nil, err
	}
	found := make([]approvals.Delegation, len(rows))
	for i, r := range rows {
		d := &found[i]
		err := json.Unmarshal(r.Terms, d)
		if err == nil && r.Person != nil {
			d.Giver = identity.Person{}
			err = json.Unmarshal(r.Person, &d.Giver)
		}
		if err != nil {
			return nil, err
		}
		d.ExpiresAt, d.Used, d.RevokedAt, d.RevokedBy = r.ExpiresAt.UTC(), r.Used, r.RevokedAt.Time, r.RevokedBy
		d.VouchedUntil, d.CanAskAgain = r.VouchedUntil.Time, r.CanAskAgain
		d.ConfirmedUntil, d.ConfirmedBy = r.ConfirmedUntil.Time, r.ConfirmedBy
	}
	return found, nil
}

// Delegation returns the grant or cover with this ID, or nil.
func (s *Store) Delegation(ctx context.Context, id uuid.UUID) (*approvals.Delegation, error) {
	return findDelegation(ctx, s.db, id)
}

func findDelegation(ctx context.Context, db pg.DB, id uuid.UUID) (*approvals.Delegation, error) {
	found, err := Delegations(ctx, db, SelectDelegations+` WHERE d.id = $1`, id)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// DelegationsInForce returns every grant and cover that is neither revoked nor expired.
func (s *Store) DelegationsInForce(ctx context.Context) ([]approvals.Delegation, error) {
	return Delegations(ctx, s.db, SelectDelegations+` WHERE `+InForce)
}

// DelegationsOf returns the usable delegations that have this holder, newest first. A grant among them may be used up.
func (s *Store) DelegationsOf(holder string) ([]approvals.Delegation, error) {
	return s.holdings.Do(holder)
}

func (s *Store) delegationsOfBatch(ctx context.Context, holders []string) ([][]approvals.Delegation, error) {
	found, err := Delegations(ctx, s.db, SelectDelegations+` WHERE d.holder = ANY($1::text[]) AND `+Usable+`
		ORDER BY d.id DESC`, pg.Array(holders))
	held := make([][]approvals.Delegation, len(holders))
	for i, holder := range holders {
		for _, d := range found {
			if d.Holder == holder && len(held[i]) < maxHeld {
				held[i] = append(held[i], d)
			}
		}
	}
	return held, err
}

// Revoke revokes a delegation and logs e, unless it is revoked already. Like a pause, it waits for
// the attempts that are being committed, so none that rests on the delegation begins after it returns.
func (s *Store) Revoke(ctx context.Context, id uuid.UUID, e audit.Event) error {
	return s.db.Locked(ctx, pauseLock, func(tx pg.DB) error { return revoke(ctx, tx, id, e) })
}

func revoke(ctx context.Context, tx pg.DB, id uuid.UUID, e audit.Event) error {
	revoked, err := tx.Affect(ctx, `UPDATE delegations SET revoked_at = statement_timestamp(), revoked_by = $2
		WHERE id = $1 AND revoked_at IS NULL`, id, chain.Storable(e.Actor))
	if err != nil || revoked == 0 {
		return err
	}
	return audit.Write(ctx, tx, e)
}

// WaitingUnder lists the waiting operations that have an approval under a delegation.
func (s *Store) WaitingUnder(ctx context.Context, id uuid.UUID) (ids []uuid.UUID, err error) {
	err = s.db.Select(ctx, &ids, `SELECT id FROM open_operations
		WHERE delegations @> ARRAY[$1::uuid] AND state IN ('pending', 'queued')`, id)
	return ids, err
}

// CoverEvents words what can happen to a cover.
type CoverEvents struct {
	Given, Revoked func(approvals.Delegation) audit.Event
}

// SaveCover makes cover its giver's only one in force. If they have one for the same deputy, only
// that one's end is changed. If they have one for another, it is revoked, and returned.
// Unless seen is empty, it must be the Stamp of the cover that they have.
func (s *Store) SaveCover(
	ctx context.Context, cover approvals.Delegation, seen string, events CoverEvents,
) (replaced []approvals.Delegation, err error) {
	err = s.db.Locked(ctx, pauseLock, func(tx pg.DB) error {
		current, err := Delegations(ctx, tx, SelectDelegations+`
			WHERE d.giver = $1 AND d.kind = $2 AND `+InForce, cover.Giver.Key(), approvals.KindCover)
		if err != nil {
			return err
		}
		stamp := approvals.NoCover
		for _, d := range current {
			if d.Holder == cover.Holder && d.ExpiresAt.Equal(cover.ExpiresAt) {
				return nil
			}
			stamp = d.Stamp()
		}
		if seen != "" && seen != stamp {
			return fault.New(fault.WrongState, msg.CoverHasChanged)
		}
		for _, d := range current {
			if d.Holder == cover.Holder {
				cover.ID = d.ID
			} else if err := revoke(ctx, tx, d.ID, events.Revoked(d)); err != nil {
				return err
			} else {
				replaced = append(replaced, d)
			}
		}
		rows := pg.NewColumns(len(delegationShape))
		addDelegation(rows, &cover)
		upsert := around(insertDelegations, delegationShape.Unnest(1),
			`ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`)
		if err := tx.Exec(ctx, upsert, pg.Args(rows)...); err != nil {
			return err
		}
		return audit.Write(ctx, tx, events.Given(cover))
	})
	return replaced, err
}

var delegationShape = pg.Shape{
	"operation uuid", "id uuid", "kind text", "giver text", "holder text", "terms text",
	"expires_at timestamptz", "uses bigint",
}

func addDelegation(rows *pg.Columns, d *approvals.Delegation) {
	rows.Add(d.Origin, d.ID, string(d.Kind), d.Giver.Key(), d.Holder, string(lifecycle.Encode(d)), d.ExpiresAt, d.Uses)
}

const insertDelegations = `INSERT INTO delegations (id, kind, giver, holder, terms, expires_at, uses)
	SELECT id, kind, giver, holder, terms::json, expires_at, uses FROM`

func giveGrants(q *statement) string {
	return around(insertDelegations, q.rows(delegationShape, func(rows *pg.Columns, w *Write) {
		for _, grant := range []*approvals.Delegation{w.Grant, w.HostGrant} {
			if grant != nil {
				addDelegation(rows, grant)
			}
		}
	}), ifStored)
}

// grantUses has a row for each new operation that a grant has approved.
func grantUses(q *statement) string {
	return q.rows(pg.Shape{"operation uuid", "used_grant uuid"}, func(rows *pg.Columns, w *Write) {
		if granted := w.Ballot.Granted(); granted != nil && w.Row.Version == 0 {
			rows.Add(w.ID, granted.Under)
		}
	})
}

func grantsHaveUses(q *statement) string {
	return around(`(SELECT bool_and(has_uses) FROM (SELECT grant_has_uses(used_grant, count(*)) AS has_uses FROM`,
		grantUses(q), `GROUP BY used_grant) AS grants)`)
}

func useGrants(q *statement) string {
	return around(`UPDATE delegations SET used = used + wanted FROM (SELECT used_grant, count(*) AS wanted FROM`,
		grantUses(q), ifStored+` GROUP BY used_grant) AS grants WHERE id = used_grant`)
}
