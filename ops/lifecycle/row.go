package lifecycle

import (
	"time"

	"github.com/countersign/countersign/internal/jsondata"
)

// Row is what the store needs to write an operation back.
type Row struct {
	// Version is for optimistic locking. It is 0 until the operation is first stored.
	Version int
	// Partial is set when the revision or the result was left out for its size.
	Partial bool
	// ReadOnly says why this replica must not change the operation, if it must not.
	ReadOnly error
	// NoticedAt is that of the incident which a new operation knows of, or zero.
	NoticedAt time.Time
	// UnknownMembers are those of the record that a newer version wrote.
	UnknownMembers *jsondata.Unknown
}

// IsLarge reports whether checking the operation takes too long to do under a lock.
func (r Row) IsLarge() bool { return r.Partial }
