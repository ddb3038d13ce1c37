// Package seal packs several values into one. The format is stored, and never changes. Each part follows its length as
// a varint. All that comes after a zero byte, or in a Zstandard frame with dictionary.bin as raw dictionary 1.
package seal

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// dictionary holds what most records and events have in common. Without it, values this short would hardly shrink.
//
//go:embed dictionary.bin
var dictionary []byte

const (
	dictionaryID = 1
	// uncompressed is no frame's first byte.
	uncompressed = 0
	// window bounds the memory that an encoder keeps between calls.
	window = 128 << 10
	// maxOpened is far above the largest revision.
	maxOpened = 256 << 20
)

// An encoder takes one value at a time. Values over the window have their own, so that they hold up no others.
var smallEncoder, largeEncoder = sync.OnceValue(newEncoder), sync.OnceValue(newEncoder)

// The options are constants, so neither constructor can fail.
func newEncoder() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderDictRaw(dictionaryID, dictionary),
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window),
		zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(1))
	return e
}

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderDictRaw(dictionaryID, dictionary), zstd.WithDecoderMaxMemory(maxOpened))
	return d
})

// ErrDamaged says that a value is not what Seal or Join made.
var ErrDamaged = errors.New("the stored value is damaged")

// Seal returns the parts as one compressed value. It is nil if there is only one part, and that is empty.
func Seal(parts ...[]byte) []byte {
	if len(parts) == 1 && len(parts[0]) == 0 {
		return nil
	}
	joined := Join(nil, parts...)
	if len(joined) > window {
		return largeEncoder().EncodeAll(joined, nil)
	}
	return smallEncoder().EncodeAll(joined, nil)
}

// Wrap is Seal without the compression, for a value that will soon be replaced.
func Wrap(parts ...[]byte) []byte { return Join([]byte{uncompressed}, parts...) }

// Open sets each of parts from the first ones of a value that Seal or Wrap made. A nil value leaves them as they are.
func Open(sealed []byte, parts ...*[]byte) error {
	if sealed == nil {
		return nil
	}
	if joined, isWrapped := bytes.CutPrefix(sealed, []byte{uncompressed}); isWrapped {
		_, err := Split(joined, parts...)
		return err
	}
	joined, err := decoder().DecodeAll(sealed, nil)
	if err != nil {
		return errors.Join(ErrDamaged, err)
	}
	_, err = Split(joined, parts...)
	return err
}

// Join appends each part after its length.
func Join(to []byte, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += binary.MaxVarintLen32 + len(part)
	}
	to = slices.Grow(to, size)
	for _, part := range parts {
		to = binary.AppendUvarint(to, uint64(len(part)))
		to = append(to, part...)
	}
	return to
}

// Split sets each of parts from the start of what Join made, and returns the rest. An empty part is nil.
func Split(joined []byte, parts ...*[]byte) (rest []byte, err error) {
	for _, part := range parts {
		length, start := binary.Uvarint(joined)
		if start <= 0 || length > uint64(len(joined)-start) {
			return nil, ErrDamaged
		}
		end := start + int(length)
		*part = nil
		if length > 0 {
			*part = joined[start:end:end]
		}
		joined = joined[end:]
	}
	return joined, nil
}
