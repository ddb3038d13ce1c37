package sqltargets_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	recipes "github.com/countersign/countersign/e2e/internal/recipe"
	"github.com/countersign/countersign/e2e/internal/shop"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

const (
	products = `
		CREATE TABLE products (id serial PRIMARY KEY, name text NOT NULL UNIQUE, category text NOT NULL, price numeric(10,2) NOT NULL CHECK (price > 0));
		INSERT INTO products (name, category, price) VALUES ('Assam', 'tea', 4.10), ('<b>Sencha</b>', 'tea', 5.50), ('Mug', 'cups', 9.00)`
	prices = `SELECT string_agg(price::text, ' ' ORDER BY id) FROM products`
)

func recipe(t *testing.T) string {
	source, err := os.ReadFile("../../examples/recipes/postgresql.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func wantPhrases(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("missing %q in:\n%s", phrase, output)
		}
	}
}

func TestTheApproverSeesTheRowsAndOnlyThoseAreWritten(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, recipe(t))
	db := shop.Add(t, sys, products)
	sys.Serve()
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)

	op := agent.Create("tea", "set_price", harness.Params{"category": "tea", "price": "6.00"})
	page := approver.Open(op).WantText("UPDATE products SET price = $2", `$1 = "tea"`, `$2 = "6.00"`)
	if got, want := page.Texts("table th, table td"), []string{"id", "name", "price", "1", "Assam", "4.10", "2", "<b>Sencha</b>", "5.50"}; !slices.Equal(got, want) {
		t.Errorf("the table has %q, want %q", got, want)
	}
	address, _ := url.Parse(db.DirectURL)
	if password, _ := address.User.Password(); strings.Contains(page.Body, password) || sys.Stores(password) {
		t.Error("the password is shown or stored")
	}

	// A row arrives after every check, as the statement is on its way.
	var added atomic.Bool
	db.On(func(s pgrelay.Statement) pgrelay.Fault {
		if strings.HasPrefix(s.SQL, "UPDATE products") && !added.Swap(true) {
			db.Exec(`INSERT INTO products (name, category, price) VALUES ('Oolong', 'tea', 48)`)
		}
		return pgrelay.None
	})
	approver.Approve(op)
	op = agent.AwaitRevision("tea", 2)
	db.Want("4.10 5.50 9.00 48.00", prices)
	changed := approver.Open(op).WantText("It has changed since you approved it").Find(".row-changes tr:has(.badge)").Text()
	if !strings.Contains(changed, "Oolong") || strings.Contains(changed, "Assam") {
		t.Errorf("the change is shown as %s", changed)
	}
	approver.Approve(op)
	op = agent.Await("tea", "succeeded")
	if fmt.Sprint(op.Result) != "[map[id:1 price:6.00] map[id:2 price:6.00] map[id:4 price:6.00]]" {
		t.Errorf("the result is %v", op.Result)
	}
	db.Want("6.00 6.00 9.00 6.00", prices)

	for id, c := range map[string]struct{ name, price, message string }{
		"twice": {"Mug", "1.00", "A product has that name already."}, "free": {"Spoon", "0.00", "products_price_check"},
	} {
		approver.Approve(agent.Create(id, "add_product", harness.Params{"name": c.name, "category": "cups", "price": c.price}))
		wantPhrases(t, agent.Await(id, "failed").Error.Message, c.message)
	}
	agent.Submit("none", "set_price", harness.Params{"category": "' OR true --", "price": "1.00"}).WantProblem(http.StatusUnprocessableEntity, "condition_failed")
	agent.Create("list", "list_products", harness.Params{"category": "cups"})
	wantPhrases(t, fmt.Sprint(agent.Await("list", "succeeded").Result), "[map[id:3 name:Mug price:9.00]]")
}

func TestPostgreSQLRecipeReadsBackAndUndoes(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, recipe(t))
	db := shop.Add(t, sys, products)
	sys.Serve()
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)

	approver.Approve(agent.Create("add", "add_product", harness.Params{"name": "Spoon", "category": "cups", "price": "2"}))
	recipes.WantConfirmed(t, agent, "add", true)
	approver.Approve(agent.Create("tea", "set_price", harness.Params{"category": "tea", "price": "6.00"}))
	recipes.WantConfirmed(t, agent, "tea", true)
	db.Want("6.00 6.00 9.00 2.00", prices)
	recipes.Undo(t, sys, agent, "tea")
	recipes.Undo(t, sys, agent, "add")
	db.Want("4.10 5.50 9.00", prices)

	db.Exec(`CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.price = least(NEW.price, 10); RETURN NEW; END';
		CREATE TRIGGER cap BEFORE UPDATE ON products FOR EACH ROW EXECUTE FUNCTION cap()`)
	approver.Approve(agent.Create("capped", "set_price", harness.Params{"category": "cups", "price": "12.00"}))
	recipes.WantConfirmed(t, agent, "capped", false)
	db.Want("4.10 5.50 10.00", prices)
}

// Each write stores a value made from the row as it was read, so any change that slips in is lost from the sum.
func TestRacingWritersLoseNoUpdate(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, `
targets:
  shop: {postgres: "${SHOP_DATABASE_URL}", retry_budget: {per_minute: 100000}}
agents:
  helper: {tools: [count]}
tools:
  count:
    description: Count one more.
    target: shop
    params: {type: object}
    approval: [{count: 0}]
    object: {sql: {statement: SELECT n FROM counter}, version: response.rows}
    sql: {statement: UPDATE counter SET n = $1, args: ["{{ object[0].n + 1 }}"]}
    budget: {attempts: 100, backoff: 5ms}`)
	db := shop.Add(t, sys, `CREATE TABLE counter AS SELECT 0 AS n`)
	const ours, theirs = 8, 10
	var raced atomic.Int32
	db.On(func(s pgrelay.Statement) pgrelay.Fault {
		if strings.HasPrefix(s.SQL, "UPDATE counter") && raced.Add(1) <= theirs {
			db.Exec(`UPDATE counter SET n = n + 100`)
		}
		return pgrelay.None
	})
	sys.Serve()
	agent := sys.Agent("helper")
	harness.AtOnce(ours, func(i int) *harness.Reply { return agent.Submit(fmt.Sprint(i), "count", harness.Params{}) })
	for i := range ours {
		agent.Await(fmt.Sprint(i), "succeeded")
	}
	db.Want(fmt.Sprint(ours+100*min(raced.Load(), theirs)), `SELECT n FROM counter`)
}

func TestCheckPrintsWhatAnAdministratorMustRunAndTheDrillThenHolds(t *testing.T) {
	t.Parallel()
	sys, role := harness.New(t, recipe(t)), "shop_"+strings.ToLower(rand.Text())
	db := shop.Add(t, sys, products)
	wantPhrases(t, sys.Command("check").Succeeds(), "is valid")
	db.Want("false", `SELECT to_regclass('countersign_receipts') IS NOT NULL`)

	db.Exec(fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'a-long-password'; REVOKE CREATE ON SCHEMA public FROM PUBLIC; GRANT SELECT, UPDATE ON products TO %[1]s`, role))
	address, _ := url.Parse(db.DirectURL)
	address.User = url.UserPassword(role, "a-long-password")
	sys.Env[shop.Variable] = address.String()
	drill := []string{"drill", "set_price", "--yes", "--params", `{"category": "cups", "price": "7.00"}`}
	wantPhrases(t, sys.Command(drill...).Fails(), "nothing was written", "`countersign check` prints")
	_, setup, _ := strings.Cut(sys.Command("check").Fails(), "in that database:")
	db.Exec(setup[:strings.LastIndex(setup, ";")+1])
	wantPhrases(t, sys.Command("check", "set_price", "--params", `{"category": "cups", "price": "7.00"}`).Succeeds(), `$2 = "7.00"`)
	db.Want("4.10 5.50 9.00", prices)
	wantPhrases(t, sys.Command(drill...).Succeeds(), "fenced out", `[{"id":3,"price":"7.00"}]`, "The contract holds.")
	db.Want("4.10 5.50 7.00", prices)

	db.Exec(`REVOKE UPDATE ON countersign_receipts FROM ` + role + `; ALTER TABLE products RENAME name TO title`)
	wantPhrases(t, sys.Command("check").Fails(), "GRANT SELECT, INSERT, UPDATE ON public.countersign_receipts TO "+role,
		`tools.set_price.object.sql.statement: shop refuses it: column "name" does not exist`)

	address.User = url.UserPassword(role, "a-wrong-password")
	sys.Env[shop.Variable] = address.String()
	check := sys.Command("check")
	check.Succeeds()
	wantPhrases(t, check.Log(), "targets.shop: was not checked", "password authentication failed")
}
