package sqltargets_test

import (
	"encoding/hex"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/shop"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

// planted is in every part of the operations below that a person, an agent or the target can fill. Search folds it to itself.
const planted = "zq7xplanted"

// Only `forget` has a retain, once a test adds it. Its undo has none, and nothing receives the notifications.
const customersConfig = `
agents: {helper: {tools: ["*"]}}
targets: {shop: {postgres: "${SHOP_DATABASE_URL}"}}
notify: [{slack: "http://${NOBODY}/hook", summary: true}]
caps: {daily: {tools: [forget], by: params.name, max: 100, per: 24h}}
x-params: &params {type: object, required: [name], properties: {name: {type: string}}}
tools:
  remember:
    description: Add a customer.
    summary: "Add {{ params.name }}"
    target: shop
    params: *params
    sql: {statement: INSERT INTO customers VALUES ($1) RETURNING *, args: ["{{ params.name }}"]}
  forget:
    description: Delete a customer.
    summary: "Delete {{ params.name }}"
    target: shop
    params: *params
    resource: "{{ params.name }}"
    serialize: true
    once: "{{ params.name }}"
    object: {sql: &row {statement: SELECT * FROM customers WHERE name = $1, args: ["{{ params.name }}"]}, version: response.rows}
    sql: {statement: DELETE FROM customers WHERE name = $1 RETURNING *, args: ["{{ params.name }}"]}
    outcomes: [{when: response.count == 0, is: refused, message: "There is no {{ params.name }}."}]
    undo: {tool: remember, params: {name: "{{ result[0].name }}"}}
`

// plant leaves four operations that hold the planted text: one applied and its undo, one refused, and one amended and rejected.
func plant(t *testing.T, sys *harness.System) {
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	ask := func(id, name string) harness.Operation {
		return agent.Post(harness.Params{"operation_id": id, "tool": "forget", "params": harness.Params{"name": name}, "reason": planted}).Operation()
	}
	approver.Act(ask("applied", planted), "approve", "comment", planted).Want(http.StatusSeeOther)
	agent.Await("applied", "succeeded")
	approver.Approve(agent.Undo("applied", harness.Params{"operation_id": "undo"}).Want(http.StatusCreated).Operation())
	agent.Await("undo", "succeeded")
	approver.Approve(ask("refused", planted+"-2"))
	wantPhrases(t, agent.Await("refused", "failed").Error.Message, planted)
	approver.Reject(agent.Amend("rejected", ask("rejected", planted+"-3").Digest, harness.Params{"name": planted + "-4"}).Operation(), planted)
}

// readOutput returns a file in the system's folder.
func readOutput(t *testing.T, sys *harness.System, name string) string {
	content, err := os.ReadFile(filepath.Join(sys.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func dump(t *testing.T, sys *harness.System) string {
	harness.RunProgram(t, "pg_dump", "--file", filepath.Join(sys.Dir, "dump.sql"), sys.Env["DATABASE_URL"])
	return readOutput(t, sys, "dump.sql")
}

func archive(t *testing.T, sys *harness.System, name, wantSaid string) string {
	wantPhrases(t, sys.Command("archive", "--before", time.Now().AddDate(0, 0, 2).Format(time.DateOnly), name).Succeeds(), wantSaid)
	return readOutput(t, sys, name)
}

func holdsPlanted(text string) bool {
	return strings.Contains(text, planted) || strings.Contains(text, hex.EncodeToString([]byte(planted)))
}

func TestRetainReachesEveryCopy(t *testing.T) {
	t.Parallel()
	const receipts = `SELECT string_agg(r::text, ' ') FROM countersign_receipts r`
	sys := harness.New(t, customersConfig+"    retain: 1000h\n")
	sys.Env["NOBODY"] = harness.FreeAddr(t)
	db := shop.Add(t, sys, `CREATE TABLE customers AS SELECT '`+planted+`' AS name`)
	sys.Serve()
	plant(t, sys)
	copies := map[string]string{"an early archive": archive(t, sys, "early.jsonl", "Left 4 operations for a later archive")}
	if !holdsPlanted(dump(t, sys)) || !holdsPlanted(db.Text(receipts)) {
		t.Fatal("the text was not planted")
	}

	// The target is down, and has been renamed, when the time is up.
	db.On(func(pgrelay.Statement) pgrelay.Fault { return pgrelay.CutBefore })
	copies["the first log"] = sys.Replica.Log()
	sys.Replica.Stop()
	sys.Configure(strings.NewReplacer("{shop:", "{store:", "target: shop", "target: store").Replace(customersConfig) + "    retain: 1s\n")
	sys.Replica.Restart()
	harness.Eventually(t, "our own copies to be erased", func() bool { return sys.Count(`SELECT count(*) FROM operations WHERE erased`) == 4 })
	if sys.Stores(planted) { // A dump does not show what is inside a compressed value.
		t.Error("the database still holds it")
	}
	copies["a dump"] = dump(t, sys)
	copies["an export"] = sys.Command("audit", "export").Succeeds()
	copies["the CSV"] = sys.SignIn(harness.Auditor).Get("/audit.csv").Body
	copies["a later archive"] = archive(t, sys, "later.jsonl", "Removed 4 operations")
	harness.Eventually(t, "a try at the target", func() bool { return strings.Contains(sys.Replica.Log(), "still holds erased results") })

	db.On(func(pgrelay.Statement) pgrelay.Fault { return pgrelay.None })
	harness.Eventually(t, "the receipts to be erased", func() bool { return sys.Count(`SELECT count(*) FROM receipts_to_erase`) == 0 })
	copies["the receipts"], copies["the log"] = db.Text(receipts), sys.Replica.Log()
	for name, text := range copies {
		for line := range strings.Lines(text) {
			if holdsPlanted(line) {
				t.Errorf("%s holds it: %s", name, line)
			}
		}
	}
	db.Want("2", `SELECT count(result) FROM countersign_receipts`)
}
