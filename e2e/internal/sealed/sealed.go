// Package sealed alters what is sealed in an operation's row, as a fault or an intruder would.
package sealed

import (
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/internal/seal"
)

// Parts are those of the column `record`. Content and Result are nil if they are large.
type Parts struct{ Record, Events, Content, Result []byte }

// Edit changes the parts of an operation's row, and returns what puts them back.
func Edit(t testing.TB, db *sqlx.DB, id string, edit func(*Parts)) (repair func()) {
	t.Helper()
	var was []byte
	var p Parts
	err := db.Get(&was, `SELECT record FROM operations WHERE id = $1`, id)
	if err == nil {
		err = seal.Open(was, &p.Record, &p.Events, &p.Content, &p.Result)
	}
	if err != nil {
		t.Fatal(err)
	}
	store := func(record []byte) {
		db.MustExec(`WITH open AS (UPDATE open_operations SET record = $2 WHERE id = $1) UPDATE history SET record = $2 WHERE id = $1`, id, record)
	}
	edit(&p)
	store(seal.Seal(p.Record, p.Events, p.Content, p.Result))
	return func() { store(was) }
}
