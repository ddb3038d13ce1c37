// Bench measures Countersign beside DBOS and River, in one run on one PostgreSQL
// with full durability. It is a module of its own, so that neither becomes a
// dependency of the product. All load goes to loopback. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	operations  = flag.Int("operations", 10_000, "operations in each round of throughput")
	rounds      = flag.Int("rounds", 5, "rounds of throughput, of which the median counts")
	sampleCount = flag.Int("samples", 500, "operations that are timed or counted one at a time")
	history     = flag.Int("history", 1_000_000, "stored operations for the larger measurement of pages")
	withSearch  = flag.Bool("search", true, "whether pages include searches, whose index takes most of the time to store")
	only        = flag.String("only", "throughput,cost,trips,latency,resources,pages,mcp,trail", "the parts to run; there is also profile")
	contenders  = flag.String("engines", "countersign,river,dbos", "the engines to compare; an absolute path is another build of Countersign")
)

// longest bounds a whole run. Most of a long one goes into storing the history.
func longest() time.Duration { return 30*time.Minute + time.Duration(*history)*time.Millisecond }

func main() {
	log.SetFlags(0)
	if len(os.Args) == 6 && os.Args[1] == "peer" {
		log.Fatal(servePeer(os.Args[2], os.Args[3], os.Args[4], os.Args[5]))
	}
	if len(os.Args) == 2 && os.Args[1] == "mcp-server" {
		serveMCP()
		return
	}
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, longest())
	defer cancel()
	r, err := newRig(ctx)
	defer r.close()
	if err != nil {
		return err
	}
	fmt.Printf("%d cores, %s, PostgreSQL %s with fsync and synchronous_commit on\n", runtime.NumCPU(), runtime.Version(), r.version)
	for _, part := range []struct {
		name    string
		measure func(context.Context, *rig) error
	}{
		{"throughput", measureThroughput}, {"cost", measureCost}, {"trips", measureTrips}, {"latency", measureLatency},
		{"resources", measureResources}, {"pages", measurePages}, {"mcp", measureMCP}, {"trail", measureTrail},
		{"profile", profile},
	} {
		if slices.Contains(strings.Split(*only, ","), part.name) {
			if err := part.measure(ctx, r); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}
