package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// measureTrips counts round trips to PostgreSQL at the wire, with one client.
//
// The median is of those made while one operation runs, and few operations meet a background poll. The mean is of all
// that were made until the engine had settled, less what it makes in as long a time when it is idle.
func measureTrips(ctx context.Context, r *rig) error {
	fmt.Printf("\nRound trips to PostgreSQL: one client, %d samples\n", *sampleCount)
	server, err := url.Parse(r.postgres.TCPURL("postgres"))
	if err != nil {
		return err
	}
	r.relay, err = startRelay(server.Host)
	if err != nil {
		return err
	}
	defer func() {
		_ = r.relay.Close()
		r.relay = nil
	}()
	for name := range strings.SplitSeq(*contenders, ",") {
		if err := printWriteTrips(ctx, r, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if r.buildOf(name) == "" {
			continue
		}
		if err := printReadTrips(ctx, r, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func printWriteTrips(ctx context.Context, r *rig, name string) error {
	e, err := r.start(ctx, name)
	if err != nil {
		return err
	}
	defer e.stop()
	return printTrips(ctx, r, e, name, "an approved write", func(n int) error { return drive(ctx, r, e, n, 1) })
}

func printReadTrips(ctx context.Context, r *rig, name string) error {
	e, session, err := startFronted(ctx, r, r.buildOf(name))
	if err != nil {
		return err
	}
	defer e.stop()
	return printTrips(ctx, r, e, name, "a read over MCP", func(n int) error { return read(ctx, session, n) })
}

func printTrips(ctx context.Context, r *rig, e *engine, name, what string, operate func(n int) error) error {
	for n := range latencyWarmUp {
		if err := operate(n); err != nil {
			return err
		}
	}
	before, err := r.usage(ctx, e)
	if err != nil {
		return err
	}
	each := make([]float64, *sampleCount)
	for i := range each {
		start := r.relay.roundTrips.Load()
		if err := operate(latencyWarmUp + i); err != nil {
			return err
		}
		time.Sleep(rest)
		each[i] = float64(r.relay.roundTrips.Load() - start)
	}
	settled, latest, err := r.settle(ctx, e)
	if err != nil {
		return err
	}
	idleRate := float64(latest.roundTrips-settled.roundTrips) / latest.at.Sub(settled.at).Seconds()
	net := float64(settled.roundTrips-before.roundTrips) - idleRate*settled.at.Sub(before.at).Seconds()
	fmt.Printf("  %-12s %-18s median %3.0f;  mean %5.1f, without %.0f a second when idle\n",
		name, what, percentile(each, 50), net/float64(len(each)), idleRate)
	return nil
}
