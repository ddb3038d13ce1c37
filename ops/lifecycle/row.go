package lifecycle

import "time"

// largeContent is the size from which checking a revision takes too long to do under a lock.
const largeContent = 32 << 10

// Row is what the store needs to write an operation back.
type Row struct {
	// Version is for optimistic locking. It is 0 until the operation is first stored.
	Version int
	// InHistory is set if it was done when it was last stored.
	InHistory bool
	// Events are those that are stored, as package audit packs them.
	Events []byte
	// SmallContent is its revision as it is stored, unless that is too large to be sealed with the record.
	SmallContent []byte
	// ContentSize is the bytes of its revision, and Size those of all that was loaded.
	ContentSize, Size int
	// ReadAt is our own clock, from just before the database's gave Operation.Now.
	ReadAt time.Time
	// Unreadable is set if the stored record is damaged. The operation can then be listed, and not changed.
	Unreadable error
	// NoticedAt is that of the incident which a new operation knows of, or zero.
	NoticedAt time.Time
}

func (r Row) IsLarge() bool { return r.ContentSize > largeContent }
