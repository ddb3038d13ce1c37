package sqltarget_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/pgrelay"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

// serverURL leads to one database, in which each rig has a role and a schema of its own.
var serverURL string

func TestMain(m *testing.M) {
	server, err := pgtest.Start()
	if err != nil {
		panic(err)
	}
	serverURL = server.URL()
	status := m.Run()
	if err := server.Stop(); err != nil {
		panic(err)
	}
	os.Exit(status)
}

const products = `
	CREATE TABLE products (id int PRIMARY KEY, category text NOT NULL, price numeric(20,2) NOT NULL CHECK (price > 0), cost numeric DEFAULT 4321);
	INSERT INTO products VALUES (1, 'tea', 3.10), (2, 'tea', 4.00), (3, 'cups', 9.99);
	CREATE TABLE orders (id serial PRIMARY KEY, product int REFERENCES products DEFERRABLE INITIALLY DEFERRED);`

type decider = func(pgrelay.Statement) pgrelay.Fault

// rig is a target whose connections go through a relay, and a direct connection as another writer.
type rig struct {
	t      testing.TB
	db     *sqlx.DB
	relay  *pgrelay.Relay
	decide atomic.Pointer[decider]
	config string
}

func newRig(t testing.TB, schema string) *rig { return newRigWith(t, schema, rand.Text(), time.Minute) }

func newRigWith(t testing.TB, schema, password string, timeout time.Duration) *rig {
	t.Helper()
	r, role := &rig{t: t}, "role_"+strings.ToLower(rand.Text())
	admin := sqlx.MustOpen("postgres", serverURL)
	defer admin.Close()
	admin.MustExec(fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'; CREATE SCHEMA AUTHORIZATION %[1]s`, role, password))
	address, err := url.Parse(serverURL)
	r.must(err)
	address.User = url.UserPassword(role, password)
	r.db = sqlx.MustOpen("postgres", address.String())
	t.Cleanup(func() { _ = r.db.Close() })
	r.exec(schema)

	r.on(func(pgrelay.Statement) pgrelay.Fault { return pgrelay.None })
	r.relay, err = pgrelay.Start(address.Host, func(s pgrelay.Statement) pgrelay.Fault { return (*r.decide.Load())(s) })
	r.must(err)
	t.Cleanup(func() { _ = r.relay.Close() })
	address.Host = r.relay.Addr()
	r.config = fmt.Sprintf("targets: {shop: {postgres: %q, timeout: %s, max_response: 64KiB}}\n", address, timeout)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// exec may be called from any goroutine.
func (r *rig) exec(sql string) {
	r.t.Helper()
	if _, err := r.db.Exec(sql); err != nil {
		r.t.Errorf("%s: %v", sql, err)
	}
}

func (r *rig) execAsAdmin(sql string) {
	r.t.Helper()
	admin := sqlx.MustOpen("postgres", serverURL)
	defer admin.Close()
	_, err := admin.Exec(sql)
	r.must(err)
}

func (r *rig) text(query string) (value string) {
	r.t.Helper()
	if err := r.db.Get(&value, query); err != nil {
		r.t.Errorf("%s: %v", query, err)
	}
	return value
}

func (r *rig) want(query, want string) {
	r.t.Helper()
	if got := r.text(query); got != want {
		r.t.Errorf("%s gives %s, want %s", query, got, want)
	}
}

func (r *rig) on(decide decider) { r.decide.Store(&decide) }

// before runs do once, just before the first statement that starts with prefix reaches the server.
func (r *rig) before(prefix string, do func(pgrelay.Statement)) {
	var done atomic.Bool
	r.on(func(s pgrelay.Statement) pgrelay.Fault {
		if strings.HasPrefix(s.SQL, prefix) && !done.Swap(true) {
			do(s)
		}
		return pgrelay.None
	})
}

func toolConfig(settings string) string {
	return "tools:\n  it:\n    description: A tool.\n    target: shop\n    params: {type: object, additionalProperties: true}\n    " + strings.ReplaceAll(strings.TrimSpace(settings), "\n", "\n    ")
}

// tool compiles one tool from its settings, which are YAML with no indentation.
func (r *rig) tool(settings string) *catalog.Tool {
	r.t.Helper()
	c, err := catalog.Parse("test.yaml", []byte(r.config+toolConfig(settings)))
	r.must(err)
	r.t.Cleanup(sync.OnceFunc(c.Targets["shop"].Client.Close))
	return c.Tools["it"]
}

// call is an operation's first attempt, bound to its object as that is now.
func (r *rig) call(tool *catalog.Tool, params string) *catalog.Call {
	r.t.Helper()
	call := tool.Call(target.Input{Params: []byte(params), Marker: rand.Text(), Attempt: 1})
	if tool.Object != nil {
		object, _, err := call.ReadObject(r.t.Context())
		r.must(err)
		call.Bind("", object)
	}
	return call
}

func (r *rig) send(call *catalog.Call) target.Answer {
	r.t.Helper()
	request, err := call.Render()
	if err != nil {
		r.t.Errorf("render: %v", err)
	}
	return call.Send(r.t.Context(), target.Delivery{Request: request})
}

// wantAnswer looks for text in the result, the message and the problem.
func (r *rig) wantAnswer(answer target.Answer, outcome target.Outcome, text string) {
	r.t.Helper()
	all := string(answer.Result) + answer.Message + answer.Why.String() + answer.Problem
	if answer.Outcome != outcome || !strings.Contains(all, text) {
		r.t.Errorf("got %s: %s; want %s: %s", answer.Outcome, all, outcome, text)
	}
}
