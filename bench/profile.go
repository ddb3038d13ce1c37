package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/lib/pq"
	"golang.org/x/sync/errgroup"
)

const topStatements = `
	SELECT ARRAY(
		SELECT format('%6s %6s %7s %6s  %s', round(total_exec_time * 1000 / $1), round(total_plan_time * 1000 / $1), calls,
			round(shared_blks_hit / $1), left(regexp_replace(query, '\s+', ' ', 'g'), 50) || ' … ' || right(regexp_replace(query, '\s+', ' ', 'g'), 40))
		FROM pg_stat_statements ORDER BY total_exec_time + total_plan_time DESC LIMIT 12)`

const sizes = `
	SELECT ARRAY(SELECT relname || ' ' || pg_relation_size(oid) / $1 FROM pg_class
		WHERE relnamespace = 'public'::regnamespace AND pg_relation_size(oid) / $1 >= 10 ORDER BY pg_relation_size(oid) DESC)`

// profile shows where Countersign's time goes under the throughput load: by statement, and in a CPU profile.
func profile(ctx context.Context, r *rig) error {
	g, err := startCountersign(ctx, r, "--profiler")
	if err != nil {
		return err
	}
	defer g.stop()
	if _, err := g.db.ExecContext(ctx, `CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()`); err != nil {
		return err
	}
	var profiling errgroup.Group
	profiling.Go(func() error {
		cpu, err := call(ctx, http.MethodGet, "http://"+g.metrics+"/debug/pprof/profile?seconds=4", "", nil)
		if err != nil {
			return err
		}
		return os.WriteFile("cpu.prof", cpu, 0o600)
	})
	start := time.Now()
	if err := drive(ctx, r, g.engine, 0, *operations); err != nil {
		return err
	}
	fmt.Printf("\n%.0f operations a second, and %d µs of Countersign's CPU for each; see cpu.prof\n",
		float64(*operations)/time.Since(start).Seconds(), g.cpuTime().Microseconds()/int64(*operations))
	var lines pq.StringArray
	if err := g.db.QueryRowContext(ctx, topStatements, *operations).Scan(&lines); err != nil {
		return err
	}
	fmt.Println("run µs plan µs  calls  pages  (all but calls are for each operation)")
	for _, line := range lines {
		fmt.Println(line)
	}
	if err := g.db.QueryRowContext(ctx, sizes, *operations).Scan(&lines); err != nil {
		return err
	}
	fmt.Println("bytes for each operation: " + strings.Join(lines, ", "))
	return profiling.Wait()
}
