package target

import (
	"context"

	"golang.org/x/sync/semaphore"
)

const (
	// A reply's JSON may have minValues values, or one for every bytesPerValue of max_response if that is more.
	minValues, bytesPerValue = 100_000, 8
	// Decoded JSON can take fifty times the memory of its text. So replies over smallReply share a
	// semaphore, which lets decodingLimit bytes of them be decoded at once.
	smallReply, decodingLimit = 16 << 10, 1 << 20
)

var decoding = semaphore.NewWeighted(decodingLimit)

// ReserveDecoding waits until there is memory to decode a reply of that size. The caller must release it before
// it does any I/O. The wait is therefore short, and cannot be cancelled: an answer that has arrived is never dropped.
func ReserveDecoding(size int) (release func()) {
	if size <= smallReply {
		return func() {}
	}
	weight := int64(min(size, decodingLimit))
	_ = decoding.Acquire(context.Background(), weight) // Only its context could make it fail.
	return func() { decoding.Release(weight) }
}

// MaxValues is how many values a reply's JSON may have.
func (t *Tool) MaxValues() int { return max(minValues, t.MaxResponse/bytesPerValue) }
