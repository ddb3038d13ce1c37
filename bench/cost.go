package main

import (
	"context"
	"fmt"
	"strings"
)

// measureCost reports what an operation costs under the throughput load, with the background work that it causes.
func measureCost(ctx context.Context, r *rig) error {
	fmt.Printf("\nThe cost of each approved operation: %d clients, %d operations\n", clients, *operations)
	for name := range strings.SplitSeq(*contenders, ",") {
		if err := printCost(ctx, r, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func printCost(ctx context.Context, r *rig, name string) error {
	e, err := r.start(ctx, name)
	if err != nil {
		return err
	}
	defer e.stop()
	if _, err := driveAndSettle(ctx, r, e, 0, warmUp()); err != nil {
		return err
	}
	sizeBefore, err := e.vacuumedSize(ctx)
	if err != nil {
		return err
	}
	before, err := r.usage(ctx, e)
	if err != nil {
		return err
	}
	after, err := driveAndSettle(ctx, r, e, warmUp(), *operations)
	if err != nil {
		return err
	}
	sizeAfter, err := e.vacuumedSize(ctx)
	if err != nil {
		return err
	}
	count := int64(*operations)
	fmt.Printf("  %-12s CPU: engine %5d µs, PostgreSQL %5d µs;  stored %5d bytes;  WAL %5d bytes\n", name,
		(after.engineCPU-before.engineCPU).Microseconds()/count,
		(after.postgresCPU-before.postgresCPU).Microseconds()/count,
		(sizeAfter-sizeBefore)/count, (after.wal-before.wal)/count)
	return nil
}

func driveAndSettle(ctx context.Context, r *rig, e *engine, done, count int) (usage, error) {
	if err := drive(ctx, r, e, done, count); err != nil {
		return usage{}, err
	}
	settled, _, err := r.settle(ctx, e)
	return settled, err
}

func (e *engine) vacuumedSize(ctx context.Context) (bytes int64, err error) {
	if _, err := e.db.ExecContext(ctx, `VACUUM`); err != nil {
		return 0, err
	}
	err = e.db.QueryRowContext(ctx, `SELECT pg_database_size(current_database())`).Scan(&bytes)
	return bytes, err
}
