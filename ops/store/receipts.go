package store

import (
	"context"

	"github.com/countersign/countersign/internal/pg"
)

// Receipt names a write's receipt at a target. Target and Place are those of the attempt that may have left it.
type Receipt struct {
	Target      string
	AccountHash string `db:"place"`
	Marker      string
}

var receiptShape = pg.Shape{"target text", "place text", "marker text"}

func receiptArgs(receipts []Receipt) []any {
	rows := pg.NewColumns(len(receiptShape))
	for _, r := range receipts {
		rows.Add(r.Target, r.AccountHash, r.Marker)
	}
	return pg.Args(rows)
}

func noteReceiptsToErase(ctx context.Context, tx pg.DB, receipts []Receipt) error {
	if len(receipts) == 0 {
		return nil
	}
	return tx.Exec(ctx, `INSERT INTO receipts_to_erase SELECT * FROM `+receiptShape.Unnest(1)+` AS r
		ON CONFLICT DO NOTHING`, receiptArgs(receipts)...)
}

// ReceiptsToErase returns some that a target has yet to erase, if this replica is in charge. It may have changed its
// name or its address, so they are those at its place, and those under its name at none of configuredPlaces.
func (s *Store) ReceiptsToErase(
	ctx context.Context, target, place string, configuredPlaces []string, limit int,
) (receipts []Receipt, err error) {
	err = s.db.Select(ctx, &receipts, `SELECT * FROM (
			SELECT * FROM receipts_to_erase WHERE place = $2
			UNION ALL
			SELECT * FROM receipts_to_erase WHERE target = $1 AND place <> ALL($3::text[])
		) AS due WHERE `+InChargeSQL("$4")+` LIMIT $5`, target, place, pg.Array(configuredPlaces), s.config.Hash, limit)
	return receipts, err
}

// ForgetReceipts notes that nothing is left to erase of these.
func (s *Store) ForgetReceipts(ctx context.Context, receipts []Receipt) error {
	return s.db.Exec(ctx, `DELETE FROM receipts_to_erase e USING `+receiptShape.Unnest(1)+` AS r
		WHERE e.target = r.target AND e.place = r.place AND e.marker = r.marker`, receiptArgs(receipts)...)
}
