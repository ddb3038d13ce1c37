// Package chaostarget makes a harness.Target lose, delay, refuse and throttle requests at random,
// from a seed.
package chaostarget

import (
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const (
	// lateDelay is past the target's timeout, and well within its quiet time.
	lateDelay = 2500 * time.Millisecond
	// holdTime is how long an answer is held back so that the test can inject a fault first.
	holdTime = 300 * time.Millisecond
	// throttleEvery spaces the answers with a Retry-After, each of which stops all sends for a second.
	throttleEvery = 1000

	Refused         = "writes refused"
	StoredWithError = "writes stored and answered 500"
)

// Fault is something that the target does to a share of requests. None breaks a tool's contract.
type Fault struct {
	Name    string
	percent int
	inject  harness.Fault
}

var (
	retryAfterFault = Fault{"writes throttled with Retry-After", 0, harness.Status(http.StatusTooManyRequests, "Retry-After", "1")}

	WriteFaults = []Fault{
		{"writes lost", 4, harness.Drop},
		{"answers lost", 4, harness.StoreThenDrop},
		{StoredWithError, 2, harness.StoreThen(harness.Status(http.StatusInternalServerError))},
		{"writes delayed past the timeout", 2, answerLate},
		{"answers delayed past the timeout", 2, harness.StoreThen(answerLate)},
		{Refused, 2, harness.Status(http.StatusUnprocessableEntity)},
		{"writes throttled", 4, harness.Status(http.StatusTooManyRequests)},
		retryAfterFault,
	}
	LookupFaults = []Fault{{"lookups lost", 15, harness.Drop}}
)

func answerLate(x *harness.Exchange) {
	time.Sleep(lateDelay)
	harness.Answer(x)
}

// Target decides what becomes of each request.
type Target struct {
	// Rarity divides the rate of every fault. It is 1 unless it is set before the first request.
	Rarity   int
	seed     uint64
	injected *Tally
	// Seen counts requests and faults by operation.
	Seen         *Tally
	writes, Busy atomic.Int64
	// InFlight gives whoever is waiting on it the URL of a replica whose write is stored and not yet answered.
	InFlight chan string
}

// New takes over the writes and lookups of target, and counts each fault in injected.
func New(target *harness.Target, seed uint64, injected *Tally) *Target {
	c := &Target{Rarity: 1, seed: seed, injected: injected, Seen: &Tally{}, InFlight: make(chan string)}
	target.HonourKeys()
	target.IndexRefs()
	target.Always(harness.IsWrite, c.write)
	target.Always(harness.IsLookup, c.lookup)
	return c
}

func (c *Target) write(x *harness.Exchange) {
	c.Busy.Add(1)
	defer c.Busy.Add(-1)
	id := x.Request.Query.Get("title")
	random := c.randomFor(id)
	fault := c.pick(random, WriteFaults)
	if c.writes.Add(1)%int64(throttleEvery*c.Rarity) == throttleEvery/10 {
		fault = &retryAfterFault
	}
	if fault != nil {
		c.injected.Add(fault.Name)
		c.Seen.Add(id, fault.Name)
		fault.inject(x)
		return
	}
	x.Process()
	select {
	case c.InFlight <- x.Request.Header.Get("X-Replica"):
		time.Sleep(holdTime)
	case <-time.After(time.Duration(random.IntN(100)) * time.Millisecond):
	}
	harness.Answer(x)
}

func (c *Target) lookup(x *harness.Exchange) {
	fault := c.pick(c.randomFor("lookup"), LookupFaults)
	if fault == nil {
		harness.Answer(x)
		return
	}
	c.injected.Add(fault.Name)
	fault.inject(x)
}

// randomFor depends only on the seed, the subject, and how often it has been asked for.
func (c *Target) randomFor(subject string) *rand.Rand {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(subject))
	return rand.New(rand.NewPCG(c.seed, uint64(hash.Sum32())<<32|uint64(c.Seen.Add(subject))))
}

func (c *Target) pick(random *rand.Rand, faults []Fault) *Fault {
	roll := random.IntN(100 * c.Rarity)
	for i := range faults {
		roll -= faults[i].percent
		if roll < 0 {
			return &faults[i]
		}
	}
	return nil
}
