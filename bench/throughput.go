package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const clients = 32

// warmUp is how many operations go before those that count.
func warmUp() int { return *operations / 10 }

// measureThroughput takes turns between the engines, so that a slow spell of the machine falls on all alike.
func measureThroughput(ctx context.Context, r *rig) error {
	fmt.Printf("\nApproved operations a second: %d clients, %d operations, %d rounds\n", clients, *operations, *rounds)
	names, rates := strings.Split(*contenders, ","), map[string][]float64{}
	for range *rounds {
		for _, name := range names {
			rate, err := throughputOf(ctx, r, name)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			rates[name] = append(rates[name], rate)
		}
	}
	for _, name := range names {
		fmt.Printf("  %-12s median %5.0f  of %.0f", name, percentile(rates[name], 50), rates[name])
		if name != names[0] {
			fmt.Printf("  (%s: %.2f x)", names[0], percentile(rates[names[0]], 50)/percentile(rates[name], 50))
		}
		fmt.Println()
	}
	return nil
}

func throughputOf(ctx context.Context, r *rig, name string) (float64, error) {
	e, err := r.start(ctx, name)
	if err != nil {
		return 0, err
	}
	defer e.stop()
	if err := drive(ctx, r, e, 0, warmUp()); err != nil {
		return 0, err
	}
	start := time.Now()
	err = drive(ctx, r, e, warmUp(), *operations)
	return float64(*operations) / time.Since(start).Seconds(), err
}

// drive submits and approves count operations, after the done ones that the
// engine holds already. It returns once each has reached the sink once and its result is stored.
func drive(ctx context.Context, r *rig, e *engine, done, count int) error {
	wanted := r.received.Load() + int64(count)
	err := concurrently(ctx, count, func(ctx context.Context, n int) error {
		approve, err := e.submit(ctx, fmt.Sprintf("op-%d", done+n))
		if err != nil {
			return err
		}
		return approve()
	})
	for recorded := 0; err == nil && recorded < done+count; err = cmp.Or(err, ctx.Err()) {
		time.Sleep(5 * time.Millisecond)
		if r.received.Load() >= wanted {
			err = e.db.QueryRowContext(ctx, e.recorded).Scan(&recorded)
		}
	}
	if extra := r.received.Load() - wanted; err == nil && extra != 0 {
		return fmt.Errorf("the sink got %d requests too many", extra)
	}
	return err
}

func concurrently(ctx context.Context, count int, do func(context.Context, int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range clients {
		group.Go(func() (err error) {
			for n := int(next.Add(1)); n <= count && err == nil; n = int(next.Add(1)) {
				err = do(ctx, n)
			}
			return err
		})
	}
	return group.Wait()
}

func percentile[T time.Duration | float64](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)-1)*p/100]
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
