package history

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
)

// MaxCapTotals is how many of a cap's totals are shown.
const MaxCapTotals = 10

// CapUse is a cap, with its highest totals first.
type CapUse struct {
	config.Cap
	Name   string
	Totals []CapTotal
}

// CapTotal is what counts now for one value of a cap's `by`.
type CapTotal struct {
	// Label is that value. IsErased is set if retention has taken it.
	Label    string
	IsErased bool
	// Waiting is the part of Total that has not been sent yet.
	Total, Waiting decimal.Decimal
}

// highestTotalsSQL looks among the highest stored totals and those changed since. An operation gives each a label.
const highestTotalsSQL = `
	SELECT *, (SELECT coalesce(sum(c.amount), 0) FROM open_operations o JOIN cap_charges c ON c.operation = o.id
		WHERE o.state IN ('pending', 'queued') AND c.cap = $1 AND c.subject = t.subject) AS waiting
	FROM (
		SELECT subject, cap_total($1, subject) AS total,
			(SELECT operation FROM cap_charges WHERE cap = $1 AND subject = s.subject
				AND until > statement_timestamp() ORDER BY fold_at DESC LIMIT 1) AS operation
		FROM ((SELECT subject FROM cap_totals WHERE cap = $1 ORDER BY total DESC LIMIT 2 * $2) UNION
			(SELECT DISTINCT subject FROM cap_charges WHERE cap = $1 AND fold_at <= statement_timestamp() LIMIT 1000)
	) AS s) AS t WHERE total > 0 ORDER BY total DESC, subject LIMIT $2`

func (r *Reader) capUses(ctx context.Context) (uses []CapUse, err error) {
	for _, name := range catalog.Names(r.catalog.Caps) {
		totals, err := r.highestTotals(ctx, r.store.StoredCap(name))
		if err != nil {
			return nil, err
		}
		uses = append(uses, CapUse{r.catalog.Caps[name], name, totals})
	}
	return uses, nil
}

func (r *Reader) highestTotals(ctx context.Context, name string) (totals []CapTotal, err error) {
	var rows []struct {
		Subject        []byte
		Total, Waiting decimal.Decimal
		Operation      uuid.UUID
	}
	if err := r.db.AdHoc().Select(ctx, &rows, highestTotalsSQL, name, MaxCapTotals); err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, row := range rows {
		ids = append(ids, row.Operation)
	}
	labelled, err := r.Briefs(ctx, Viewer{Auditor: true}, ids)
	for _, row := range rows {
		total := CapTotal{Total: row.Total, Waiting: row.Waiting, IsErased: true}
		if o := labelled[row.Operation]; o != nil && !o.Erased {
			total.IsErased = false
			isCounted := func(c approvals.Charge) bool { return bytes.Equal(c.Subject, row.Subject) }
			if i := slices.IndexFunc(o.Charges, isCounted); i >= 0 {
				total.Label = o.Charges[i].Label
			}
		}
		totals = append(totals, total)
	}
	return totals, err
}

// ChargeNow is one of an operation's charges, with what the other operations add up to now.
type ChargeNow struct {
	approvals.Charge
	Others decimal.Decimal
	// Display is that of the parameter which the cap adds up, if its `sum` is just one.
	Display target.Display
}

func (r *Reader) chargesNow(ctx context.Context, o *lifecycle.Operation) (charges []ChargeNow, err error) {
	for _, charge := range o.Charges {
		others, err := r.store.CapTotal(ctx, charge, o.ID)
		if err != nil {
			return nil, err
		}
		now := ChargeNow{Charge: charge, Others: others}
		name, isParam := strings.CutPrefix(string(r.catalog.Caps[charge.Cap].Sum), "params.")
		if isParam && o.Revision != nil {
			now.Display = o.Revision.DisplayOf(name, false)
		}
		charges = append(charges, now)
	}
	return charges, nil
}
