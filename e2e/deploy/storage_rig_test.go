package deploy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

// storageConfig has a tool that is sent at once, one that waits for approval, and one whose content is soon erased.
const storageConfig = `
metrics_listen: ${METRICS_LISTEN}
agents:
  helper: {tools: [note, open, secret]}
x-tool: &tool
  description: Open a ticket.
  target: helpdesk
  params: {type: object, required: [title], properties: {title: {type: string}, body: {type: string}}}
  approval: [{count: 0}]
  request: {path: /tickets, json: {title: "{{ params.title }}", body: "{{ params.?body }}"}}
  budget: {backoff: 100ms}
tools:
  note: *tool
  open: {<<: *tool, approval: [{count: 1}]}
  secret: {<<: *tool, retain: 1h}
`

// storageRig is a running system whose rows a test alters, as a fault would.
type storageRig struct {
	*harness.System
	t        *testing.T
	agent    *harness.Agent
	operator *harness.Visitor
}

func startStorage(t *testing.T) *storageRig {
	t.Helper()
	sys := harness.New(t, storageConfig)
	sys.Env["METRICS_LISTEN"] = harness.FreeAddr(t)
	sys.Serve()
	return &storageRig{System: sys, t: t, agent: sys.Agent("helper"), operator: sys.SignIn(harness.Operator)}
}

// create submits an operation whose title is its ID. One whose ID begins with "large" has content that is stored apart.
func (r *storageRig) create(id, tool string) harness.Operation {
	r.t.Helper()
	params := titled.Params(id)
	if strings.HasPrefix(id, "large") {
		params["body"] = strings.Repeat("x", 40<<10)
	}
	return r.agent.Create(id, tool, params)
}

func (r *storageRig) awaitErased(id string) {
	r.t.Helper()
	r.agent.AwaitThat(id, func(op harness.Operation) bool { return op.Params == nil })
}

// wantSetAside waits until exactly these operations are reported in the metric, the log and the Targets page.
func (r *storageRig) wantSetAside(ops ...harness.Operation) {
	r.t.Helper()
	gauge := fmt.Sprintf("\ncountersign_operations_set_aside %d\n", len(ops))
	harness.Eventually(r.t, strings.TrimSpace(gauge), func() bool {
		return strings.Contains(harness.Get(r.t, "http://"+r.Env["METRICS_LISTEN"]+"/metrics").Body, gauge)
	})
	page := r.operator.Get("/targets").Want(http.StatusOK)
	for _, op := range ops {
		if !page.Has(`dt a[href="` + op.Path() + `"]`) {
			r.t.Errorf("the Targets page does not name %s: %s", op.OperationID, page.Text())
		}
	}
	if len(ops) > 0 { // Past the first few, the log only counts them.
		harness.Eventually(r.t, "the log to name one", func() bool {
			return slices.ContainsFunc(ops, func(op harness.Operation) bool {
				return strings.Contains(r.Replica.Log(), `set aside, and will be tried again in a minute" id=`+op.ID)
			})
		})
	}
}

// wantListed checks that the agent's list and the console's still have the operations.
func (r *storageRig) wantListed(ops ...harness.Operation) {
	r.t.Helper()
	listed, page := r.agent.List("").Operations, r.operator.Get("/operations").Want(http.StatusOK)
	for _, op := range ops {
		if !slices.ContainsFunc(listed, func(o harness.Operation) bool { return o.ID == op.ID }) || !page.Has(`a[href="`+op.Path()+`"]`) {
			r.t.Errorf("%s is missing from a list", op.OperationID)
		}
	}
	r.operator.Get("/").Follow().Want(http.StatusOK)
}

// snapshotRows returns a hash of each operation's row.
func snapshotRows(t *testing.T, sys *harness.System, ops ...harness.Operation) []string {
	t.Helper()
	rows := make([]string, len(ops))
	for i, op := range ops {
		err := sys.DB().Get(&rows[i], `SELECT md5(o::text) || ' ' || state || ' ' || version FROM operations o WHERE id = $1`, op.ID)
		if err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

func wantRowsUnchanged(t *testing.T, sys *harness.System, want []string, ops ...harness.Operation) {
	t.Helper()
	for i, row := range snapshotRows(t, sys, ops...) {
		if row != want[i] {
			t.Errorf("%s was changed from\n%s\nto\n%s", ops[i].OperationID, want[i], row)
		}
	}
}
