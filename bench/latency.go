package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	latencyWarmUp = 20
	// rest lets an engine fall idle between its steps.
	rest = 10 * time.Millisecond
)

// measureLatency gives the engines turns, sample by sample, so that they meet the same
// noise. River goes alone, because its polling would keep the machine from being idle.
func measureLatency(ctx context.Context, r *rig) error {
	fmt.Printf("\nApproval to the request's arrival, idle: %d samples\n", *sampleCount)
	names := strings.Split(*contenders, ",")
	if err := compareLatency(ctx, r, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "river" })); err != nil {
		return err
	}
	if slices.Contains(names, "river") {
		return compareLatency(ctx, r, []string{"river"})
	}
	return nil
}

func compareLatency(ctx context.Context, r *rig, names []string) (err error) {
	engines, samples := make([]*engine, len(names)), make([][]time.Duration, len(names))
	for i, name := range names {
		engines[i], err = r.start(ctx, name)
		if err != nil {
			return err
		}
		defer engines[i].stop()
	}
	for n := range latencyWarmUp + *sampleCount {
		for i, e := range engines {
			sample, err := approvalToArrival(ctx, r, e, n)
			if err != nil {
				return fmt.Errorf("%s: %w", names[i], err)
			}
			samples[i] = append(samples[i], sample)
		}
	}
	for i, name := range names {
		warm := samples[i][latencyWarmUp:]
		fmt.Printf("  %-12s p50 %5.1f ms  p99 %5.1f ms\n", name, ms(percentile(warm, 50)), ms(percentile(warm, 99)))
	}
	return nil
}

func approvalToArrival(ctx context.Context, r *rig, e *engine, n int) (time.Duration, error) {
	defer time.Sleep(rest)
	approve, err := e.submit(ctx, fmt.Sprintf("op-%d", n))
	if err != nil {
		return 0, err
	}
	time.Sleep(rest)
	for len(r.arrivals) > 0 {
		<-r.arrivals
	}
	start := time.Now()
	if err := approve(); err != nil {
		return 0, err
	}
	select {
	case arrived := <-r.arrivals:
		return arrived.Sub(start), nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
