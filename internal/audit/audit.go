// Package audit stores, lists, exports and verifies the event log. Package chain says how events are linked.
package audit

import (
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
)

type Event = chain.Event

// shape lists the columns of a whole event.
var shape = pg.Shape{
	"chain text", "seq bigint", "at timestamptz", "kind text", "actor text", "state text", "digest text", "note text",
	"evidence bytea", "evidence_hash bytea", "prev bytea", "hash bytea", "message bytea",
}

// Columns names those that an Event is scanned from.
var Columns = shape.Names()

// ListingShape lists the columns of operation_events.
var ListingShape = pg.Shape{"at timestamptz", "operation uuid", "seq bigint", "kind text", "actor text", "note text"}

// AddListing appends to rows what the audit page finds an operation's event by.
func AddListing(rows *pg.Columns, operation uuid.UUID, e Event) {
	rows.Add(e.At, operation, e.Seq, e.Kind, e.Actor, listedNote(e))
}
