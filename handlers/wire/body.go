package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
)

// Decoded JSON can take seventy times the memory of its text, so bodies share a budget, in bytes.
const (
	// memoryBudget leaves room under 512 MiB for garbage, which can double it, and for everything else.
	memoryBudget = 96 << 20
	// A body that costs less never waits behind a large one.
	negligibleMemory = 512 << 10
	// maxMemoryWait lets a dozen of the costliest bodies through, one after another.
	maxMemoryWait = 15 * time.Second
	// maxMemoryHold takes memory back from a request that stays open, such as one whose client reads no answer.
	maxMemoryHold = 10 * time.Second
)

// ErrBusy refuses a body that waited too long for memory.
var ErrBusy = fault.Newf(fault.Unavailable,
	"Too many large requests are in progress. The same request is safe to send again.").After(2 * time.Second)

// Memory is the budget that the bodies of all requests share while they are decoded and checked.
type Memory struct{ free *semaphore.Weighted }

func NewMemory() *Memory { return &Memory{semaphore.NewWeighted(memoryBudget)} }

// share is what one request holds of a Memory.
type share struct {
	*Memory
	held atomic.Int64
}

func (s *share) release() { s.free.Release(s.held.Swap(0)) }

type shareKey struct{}

// Attach returns a request's context in which ReadBody draws on m. Call ReleaseBody when the request ends.
func (m *Memory) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, shareKey{}, &share{Memory: m})
}

// ReadBody reads an agent's JSON, and waits until there is memory to decode it.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > jsondata.MaxSize {
		return nil, jsondata.ErrTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, jsondata.MaxSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, jsondata.ErrTooLarge
	} else if err != nil {
		return nil, fault.Newf(fault.InvalidRequest, "The body was cut off, or came too slowly.")
	}
	return body, reserve(r.Context(), min(memoryToDecode(body), memoryBudget))
}

// memoryToDecode estimates generously: it also counts the brackets and commas in strings.
func memoryToDecode(body []byte) int64 {
	const perByte, perValue, perObject = 8, 64, 400
	count := func(mark string) int { return bytes.Count(body, []byte(mark)) }
	return int64(perByte*len(body) + perValue*(count(",")+count("[")) + perObject*count("{"))
}

func reserve(ctx context.Context, size int64) error {
	s, attached := ctx.Value(shareKey{}).(*share)
	if !attached || size < negligibleMemory {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxMemoryWait)
	defer cancel()
	if s.free.Acquire(ctx, size) != nil {
		return ErrBusy
	}
	s.held.Add(size)
	time.AfterFunc(maxMemoryHold, s.release)
	return nil
}

// ReleaseBody gives back what ReadBody reserved. A handler calls it early if it goes on to wait for an operation.
func ReleaseBody(ctx context.Context) {
	if s, attached := ctx.Value(shareKey{}).(*share); attached {
		s.release()
	}
}
