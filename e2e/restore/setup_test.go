package restore_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

// config has a tool for each recovery contract. The lookup asks only for what was made since the operation was.
const config = `
agents: {helper: {tools: ["*"]}}
targets:
  helpdesk: {url: "${TARGET_URL}", timeout: 1s, quiet: 500ms}
  shop: {postgres: "${SHOP_URL}", quiet: 24h}
x-tool: &tool
  description: Open a ticket.
  target: helpdesk
  params: {type: object, properties: {title: {type: string}}}
  approval: [{when: params.title.contains("gated")}, {count: 0}]
  budget: {backoff: 50ms}
x-post: &post {path: /tickets, json: {title: "{{ params.title }}", ref: "{{ op.marker }}", at: "{{ op.created_at }}"}}
x-lookup: &lookup
  request: {path: /tickets, query: {ref: "{{ op.marker }}"}}
  items: response.json
  match: item.ref == op.marker && item.at >= string(op.created_at).substring(0, 19)
tools:
  lookup: {<<: *tool, request: *post, lookup: {<<: *lookup, conclusive: true}}
  search: {<<: *tool, request: *post, lookup: *lookup}
  by_uuid: {<<: *tool, request: {path: /tickets, json: {title: "{{ params.title }}", ref: "{{ op.id }}", marker: "{{ op.marker }}"}},
    lookup: {request: {path: /tickets, query: {ref: "{{ op.id }}"}}, items: response.json, match: item.marker == op.marker, conclusive: true}}
  keyed: {<<: *tool, request: *post, idempotency: {retention: 24h}}
  bare: {<<: *tool, request: *post}
  receipt: {<<: *tool, target: shop, sql: {statement: INSERT INTO tickets VALUES ($1), args: ["{{ params.title }}"]}}
`

// rig names each operation "TOOL.CASE", which is also its ticket's title.
type rig struct {
	*harness.System
	t                  *testing.T
	shop               *sqlx.DB
	agent              *harness.Agent
	approver, operator *harness.Visitor
}

func newRig(t *testing.T, config string) *rig {
	r, shopURL := &rig{System: harness.NewUnmigrated(t, config), t: t}, pgtest.URL(t)
	r.Env["SHOP_URL"], r.shop = shopURL, sqlx.MustOpen("postgres", shopURL)
	t.Cleanup(func() { _ = r.shop.Close() })
	r.shop.MustExec(`CREATE TABLE tickets (title text)`)
	r.Target.HonourKeys()
	return r
}

func (r *rig) start() *rig {
	r.Serve()
	r.agent, r.approver, r.operator = r.Agent("helper"), r.SignIn(harness.Approver), r.SignIn(harness.Operator)
	return r
}

// submit asks again, as an agent does, while the database is away.
func (r *rig) submit(id string) (op harness.Operation) {
	tool, _, _ := strings.Cut(id, ".")
	harness.Eventually(r.t, id+" is taken", func() bool {
		reply := r.agent.Submit(id, tool, harness.Params{"title": id})
		if reply.Status != http.StatusServiceUnavailable {
			op = reply.Operation()
		}
		return op.ID != ""
	})
	return op
}

func (r *rig) objects(id string) (count int) {
	if err := r.shop.Get(&count, `SELECT count(*) FROM tickets WHERE title = $1`, id); err != nil {
		r.t.Fatal(err)
	}
	for _, ticket := range r.Target.Tickets() {
		if ticket["title"] == id {
			count++
		}
	}
	return count
}

// want waits for a state, and holds it to the target.
func (r *rig) want(id, state string, objects int) harness.Operation {
	r.t.Helper()
	op := r.agent.Await(id, state)
	if got := r.objects(id); got != objects || got > 0 && op.Effect == "none" {
		r.t.Errorf("%s is %s with the effect %s, and has %d objects; want %d: %v", id, state, op.Effect, got, objects, r.Events(op))
	}
	return op
}

// release has an operator approve a write that has that many objects so far. It then has one.
func (r *rig) release(id string, objects int) {
	r.t.Helper()
	r.operator.Approve(r.want(id, "pending", objects))
	r.want(id, "succeeded", 1)
}

func (r *rig) awaitOperator(id string) harness.Operation {
	return r.agent.AwaitThat(id, func(op harness.Operation) bool { return op.NeedsOperator })
}

// dump makes one with pg_dump, and returns what restores it in place.
func (r *rig) dump() (restore func()) {
	file, url := filepath.Join(r.Dir, fmt.Sprint(len(r.Target.Requests()), ".dump")), r.Env["DATABASE_URL"]
	harness.RunProgram(r.t, "pg_dump", "--format", "custom", "--file", file, url)
	return func() {
		r.Replica.Stop()
		harness.RunProgram(r.t, "pg_restore", "--clean", "--single-transaction", "--dbname", url, file)
		r.Replica.Restart()
	}
}

func (r *rig) hasIncident() bool {
	return r.Count(`SELECT count(*) FROM lineage WHERE noticed_at IS NOT NULL`) == 1
}
