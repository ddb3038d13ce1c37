package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const (
	// clientTimeout is when a client tries the next replica. Its first request may still be served later.
	clientTimeout = 3 * time.Second
	clientPause   = 200 * time.Millisecond

	resubmitted = "resubmitted"
	replayed    = "replayed"
)

// intent is one operation as its client knows it. Its ID is also its ticket's title.
type intent struct {
	id, tool string
	// gated needs an approval, which it never gets if withheld.
	gated, withheld bool
	// withoutID is set if it is submitted with none, and overCap if a cap refused it.
	withoutID, overCap bool
	// node is the replica that its client tried last.
	node int

	acknowledged harness.Operation
	// approvedAt is just before its approval form was first posted.
	approvedAt time.Time
}

func makeIntents(random *rand.Rand, n int, tools ...string) []*intent {
	intents := make([]*intent, n)
	for i := range intents {
		roll := random.IntN(100)
		intents[i] = &intent{
			id: fmt.Sprint("op-", i), tool: tools[random.IntN(len(tools))],
			gated: roll < 25, withheld: roll < 5, node: random.IntN(replicaCount),
		}
	}
	return intents
}

// runClient submits an intent until it is acknowledged, and then approves it if it is meant to be.
func (r *rig) runClient(in *intent) {
	if r.retry(in, "submission", r.submit) && in.gated && !in.withheld && !in.overCap {
		r.retry(in, "approval", r.approve)
	}
}

// retry tries a step on one replica after another, for as long as it gets no answer or a 503.
func (r *rig) retry(in *intent, what string, step func(*intent, *node) (*harness.Reply, bool)) bool {
	for limit := time.Now().Add(harness.Patience); r.t.Context().Err() == nil; time.Sleep(clientPause) {
		in.node = (in.node + 1) % replicaCount
		reply, done := step(in, r.nodes[in.node])
		if done {
			return true
		}
		passing := reply == nil || reply.Err != nil || reply.Status == http.StatusServiceUnavailable
		if !passing || time.Now().After(limit) {
			r.t.Errorf("the %s of %s was not taken: %v", what, in.id, reply)
			break
		}
	}
	return false
}

func (r *rig) submit(in *intent, n *node) (*harness.Reply, bool) {
	reply := withTimeout(func() *harness.Reply {
		asked := harness.Intent{ID: in.id, Tool: in.tool, Params: harness.Params{"title": in.id, "gated": in.gated}}
		if in.withoutID {
			asked.ID = ""
		}
		return n.agent.Post(asked)
	})
	in.overCap = reply != nil && in.tool == cappedTool && strings.Contains(reply.Body, `"cap_exceeded"`)
	if in.overCap {
		return reply, true
	}
	if reply == nil || reply.Err != nil || reply.Status/100 != 2 {
		r.injected.Add(resubmitted)
		return reply, false
	}
	in.acknowledged = reply.Operation()
	if reply.Replayed() {
		r.injected.Add(replayed)
	}
	return reply, true
}

func (r *rig) approve(in *intent, n *node) (*harness.Reply, bool) {
	page := withTimeout(func() *harness.Page { return n.approver.Get(in.acknowledged.Path()) })
	switch {
	case page == nil:
		return nil, false
	case page.Err != nil || page.Status != http.StatusOK:
		return page.Reply, false
	case !page.Offers("approve"):
		return page.Reply, !in.approvedAt.IsZero() // An earlier post counted, although its answer was lost.
	}
	form := page.Form("approve")
	if in.approvedAt.IsZero() {
		in.approvedAt = time.Now()
	}
	// A conflict means that an earlier post overtook this one, which the next page will show.
	page = withTimeout(form.Submit)
	if page == nil || page.Status == http.StatusConflict {
		return nil, false
	}
	return page.Reply, page.Status == http.StatusSeeOther
}

// withTimeout returns nil if the call takes too long, and leaves it running.
func withTimeout[T any](call func() *T) *T {
	result := make(chan *T, 1)
	go func() { result <- call() }()
	select {
	case value := <-result:
		return value
	case <-time.After(clientTimeout):
		return nil
	}
}
