// Package batch lets concurrent callers share one round trip to the database, as in group commit.
//
// Nothing waits for a batch to fill. A lone caller runs at once; those who
// arrive while it runs, or while it waits for a slot, go together. Every caller's work
// therefore begins after it was asked for, so a batched read is as fresh as a private one.
package batch

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/fault"
)

// These bound the statement that one batch becomes. An input over maxBytes goes alone.
const (
	maxInputs = 128
	maxBytes  = 4 << 20
)

// slots lets only a few batches of the process run at once. Most of a statement's cost is the same for one input as for
// ten, so under load it pays to run fewer and larger ones.
var slots = make(chan struct{}, runtime.GOMAXPROCS(0))

// maxSlotWait is when a batch goes without a slot, so that a slow statement hardly holds up others.
const maxSlotWait = 10 * time.Millisecond

// Batcher runs one function over the inputs of concurrent callers.
type Batcher[In, Out any] struct {
	run  func(context.Context, []In) ([]Out, error)
	size func(In) int

	mu      sync.Mutex
	waiting []*group[In, Out]
	running bool
}

type group[In, Out any] struct {
	inputs  []In
	bytes   int
	outputs []Out
	err     error
	done    chan struct{}
}

// New returns a Batcher. run returns one output for each input, in order, and
// must end by itself: no one caller's context may cancel the work of others.
func New[In, Out any](run func(context.Context, []In) ([]Out, error)) *Batcher[In, Out] {
	return NewSized(run, func(In) int { return 0 })
}

// NewSized is New for inputs that can be large. size gives one's bytes.
func NewSized[In, Out any](run func(context.Context, []In) ([]Out, error), size func(In) int) *Batcher[In, Out] {
	return &Batcher[In, Out]{run: run, size: size}
}

// Do adds input to the next batch and waits for its output.
func (b *Batcher[In, Out]) Do(input In) (Out, error) {
	g, position, isFirst := b.join(input)
	if isFirst {
		b.runInTurn()
	}
	<-g.done
	if g.err != nil {
		var none Out
		return none, g.err
	}
	return g.outputs[position], nil
}

// join adds input to the last waiting batch. isFirst says that no batch was running, so the caller must run this one.
func (b *Batcher[In, Out]) join(input In) (_ *group[In, Out], position int, isFirst bool) {
	size := b.size(input)
	b.mu.Lock()
	defer b.mu.Unlock()
	n := len(b.waiting)
	if n == 0 || len(b.waiting[n-1].inputs) == maxInputs || b.waiting[n-1].bytes+size > maxBytes {
		b.waiting = append(b.waiting, &group[In, Out]{done: make(chan struct{})})
	}
	g := b.waiting[len(b.waiting)-1]
	g.inputs = append(g.inputs, input)
	g.bytes += size
	isFirst = !b.running
	b.running = true
	return g, len(g.inputs) - 1, isFirst
}

// runInTurn runs the first batch on the caller's goroutine, which spares a lone caller two context switches.
// A new goroutine runs the batches that have gathered meanwhile.
func (b *Batcher[In, Out]) runInTurn() {
	hasMore := b.runNext()
	if hasMore {
		go func() {
			for hasMore {
				hasMore = b.runNext()
			}
		}()
	}
}

// runNext runs the batch whose turn it is, and reports whether another is waiting.
func (b *Batcher[In, Out]) runNext() bool {
	release := awaitSlot()
	b.mu.Lock()
	g := b.waiting[0]
	b.waiting = slices.Delete(b.waiting, 0, 1)
	b.mu.Unlock()

	g.err = fault.Catch(func() (err error) {
		g.outputs, err = b.run(context.Background(), g.inputs)
		return err
	})
	release()
	close(g.done)

	b.mu.Lock()
	defer b.mu.Unlock()
	b.running = len(b.waiting) > 0
	return b.running
}

func awaitSlot() (release func()) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }
	case <-time.After(maxSlotWait):
		return func() {}
	}
}
