package batch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
)

func TestCallersWhoArriveDuringARunShareTheNextAndGetTheirOwnOutput(t *testing.T) {
	const callers = maxInputs + 10
	started, proceed := make(chan struct{}), make(chan struct{})
	var sizes []int
	b := New(func(_ context.Context, inputs []int) (doubled []int, _ error) {
		sizes = append(sizes, len(inputs))
		if len(sizes) == 1 {
			close(started)
			<-proceed
		}
		for _, n := range inputs {
			doubled = append(doubled, 2*n)
		}
		return doubled, nil
	})
	var calls sync.WaitGroup
	for n := range 1 + callers {
		calls.Go(func() {
			if got, err := b.Do(n); got != 2*n || err != nil {
				t.Errorf("Do(%d) = %d, %v", n, got, err)
			}
		})
		<-started
	}
	for queued := 0; queued < callers; runtime.Gosched() {
		b.mu.Lock()
		queued = 0
		for _, g := range b.waiting {
			queued += len(g.inputs)
		}
		b.mu.Unlock()
	}
	close(proceed)
	calls.Wait()
	if len(sizes) != 3 || sizes[0] != 1 || sizes[1] != maxInputs || sizes[2] != 10 {
		t.Errorf("batch sizes = %v", sizes)
	}
}

func TestAFailedRunFailsItsCallers(t *testing.T) {
	broken := errors.New("broken")
	b := New(func(context.Context, []int) ([]int, error) { return nil, broken })
	if _, err := b.Do(1); !errors.Is(err, broken) {
		t.Errorf("err = %v", err)
	}
}

func TestBatchesThatHangDoNotStopOthers(t *testing.T) {
	started, proceed := make(chan struct{}), make(chan struct{})
	var hanging sync.WaitGroup
	for range cap(slots) {
		b := New(func(_ context.Context, inputs []int) ([]int, error) {
			started <- struct{}{}
			<-proceed
			return inputs, nil
		})
		hanging.Go(func() { _, _ = b.Do(0) })
		<-started
	}
	other := New(func(_ context.Context, inputs []int) ([]int, error) { return inputs, nil })
	if got, err := other.Do(7); got != 7 || err != nil {
		t.Errorf("Do(7) = %d, %v", got, err)
	}
	close(proceed)
	hanging.Wait()
	if len(slots) != 0 {
		t.Errorf("%d slots are still taken", len(slots))
	}
}
