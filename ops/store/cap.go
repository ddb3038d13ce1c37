package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
)

// capConstraint is broken by a change whose charge fitted at its review, and no longer does.
const capConstraint = "cap_is_not_exceeded"

func takeCharges(q *statement) string {
	shape := pg.Shape{"operation uuid", "cap text", "subject bytea", "amount text", "until timestamptz", "ceiling text"}
	return around(`INSERT INTO cap_charges (`+shape.Names()+`)
		SELECT operation, cap, subject, amount::numeric, coalesce(until, 'infinity'),
			nullif(ceiling, '')::numeric FROM`,
		q.rows(shape, addCharges), ifStored+` ON CONFLICT (operation, cap, subject) DO UPDATE
		SET amount = excluded.amount, until = excluded.until, ceiling = excluded.ceiling, fold_at = '-infinity'`)
}

// addCharges adds the rows of a change that alters its operation's charges, or ends the operation.
func addCharges(rows *pg.Columns, w *Write) {
	if !w.Recharged && (!w.Moved || !w.State.Final()) {
		return
	}
	for _, charge := range w.Charges {
		ceiling := ""
		if w.Recharged && charge.IsTaken && !charge.ExceedsCap() {
			ceiling = charge.Max.String()
		}
		rows.Add(w.ID, charge.StoredCap(), charge.Subject, charge.Amount.String(), w.CountsUntil(charge), ceiling)
	}
	for _, charge := range w.Released {
		rows.Add(w.ID, charge.StoredCap(), charge.Subject, "0", time.Unix(0, 0), "")
	}
}

// CapTotal returns the total that charge counts towards, without the operation whose ID is except.
func (s *Store) CapTotal(
	ctx context.Context, charge approvals.Charge, except uuid.UUID,
) (total decimal.Decimal, err error) {
	err = s.db.Get(ctx, &total, `SELECT cap_total($1, $2) - coalesce((SELECT amount FROM cap_charges
		WHERE operation = $3 AND cap = $1 AND subject = $2
			AND until > statement_timestamp()), 0)`, charge.StoredCap(), charge.Subject, except)
	return total, err
}

// foldSQL skips the rows that an operation's statement holds, so that it never waits and cannot deadlock.
const foldSQL = `
	WITH due AS (
		SELECT operation, cap, subject, amount, folded, until > statement_timestamp() AS counts FROM cap_charges
		WHERE fold_at <= statement_timestamp() ORDER BY fold_at LIMIT $1 FOR UPDATE SKIP LOCKED),
	kept AS (UPDATE cap_charges c SET folded = c.amount, fold_at = c.until, ceiling = NULL FROM due
		WHERE (c.operation, c.cap, c.subject) = (due.operation, due.cap, due.subject) AND due.counts),
	ended AS (DELETE FROM cap_charges c USING due
		WHERE (c.operation, c.cap, c.subject) = (due.operation, due.cap, due.subject) AND NOT due.counts),
	summed AS (INSERT INTO cap_totals SELECT cap, subject, sum(CASE WHEN counts THEN amount ELSE 0 END - folded)
		FROM due GROUP BY cap, subject
		ON CONFLICT (cap, subject) DO UPDATE SET total = cap_totals.total + excluded.total)
	SELECT count(*) FROM due`

// FoldCharges brings the stored totals up to date with a batch of charges. It changes no total's
// value, only what reading one costs. It reports whether more may be due.
func (s *Store) FoldCharges(ctx context.Context, limit int) (more bool, err error) {
	var folded int
	err = s.db.Locked(ctx, "cap totals", func(tx pg.DB) error {
		if err := tx.Get(ctx, &folded, foldSQL, limit); err != nil || folded == 0 {
			return err
		}
		return tx.Exec(ctx, `DELETE FROM cap_totals WHERE total = 0`)
	})
	return err == nil && folded == limit, err
}
