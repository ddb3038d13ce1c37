// Package batch lets concurrent callers share one round trip to the database, as in group commit.
//
// Nothing waits for a batch to fill. A lone caller runs at once; those who
// arrive while it runs go together next. Every caller's work therefore begins
// after it was asked for, so a batched read is as fresh as a private one.
package batch

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/countersign/countersign/internal/fault"
)

// These bound the statement that one batch becomes. An input over maxBytes goes alone.
const (
	maxInputs = 128
	maxBytes  = 4 << 20
)

// yields is how often next lets others run. More gains nothing in the benchmark.
const yields = 4

// Batcher runs one function over the inputs of concurrent callers.
type Batcher[In, Out any] struct {
	run  func(context.Context, []In) ([]Out, error)
	size func(In) int

	mu      sync.Mutex
	waiting []*group[In, Out]
	running bool
	// wasShared belongs to the goroutine whose turn it is.
	wasShared bool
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
	b.runOne(b.next())
	if first := b.next(); first != nil {
		go func() {
			for g := first; g != nil; g = b.next() {
				b.runOne(g)
			}
		}()
	}
}

func (b *Batcher[In, Out]) runOne(g *group[In, Out]) {
	g.err = fault.Catch(func() (err error) {
		g.outputs, err = b.run(context.Background(), g.inputs)
		return err
	})
	b.wasShared = len(g.inputs) > 1
	close(g.done)
}

// next takes the batch whose turn it is, or returns nil. After a shared batch, it first lets the goroutines that
// are ready run, since some are about to join. That makes batches larger only while the processors are busy anyway.
func (b *Batcher[In, Out]) next() *group[In, Out] {
	for i := 0; b.wasShared && i < yields; i++ {
		runtime.Gosched()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		b.running = false
		return nil
	}
	g := b.waiting[0]
	b.waiting = slices.Delete(b.waiting, 0, 1)
	return g
}
