package deploy_test

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/e2e/internal/shop"
	"github.com/countersign/countersign/e2e/internal/titled"
)

// usePgBouncer puts PgBouncer before the database that a variable names, with the fewest server connections that will do.
func usePgBouncer(t *testing.T, sys *harness.System, variable string) {
	t.Helper()
	address, err := url.Parse(sys.Env[variable])
	if err != nil {
		t.Fatal(err)
	}
	program, home, listen := programs.Find(t, "pgbouncer"), programs.NewHome(t), harness.FreeAddr(t)
	host, port, _ := net.SplitHostPort(listen)
	password, _ := address.User.Password()
	users := home.Write("users", fmt.Sprintf("%q %q\n", address.User.Username(), password))
	home.Start(program, home.Write("pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = %s
pool_mode = transaction
default_pool_size = 2
`, address.Hostname(), address.Port(), host, port, users)))
	harness.Eventually(t, "PgBouncer to listen", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listen)
		return err == nil && conn.Close() == nil
	})
	address.Host = listen
	sys.Env[variable] = address.String()
}

func TestTwoReplicasWorkBehindPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	sys := harness.NewUnmigrated(t, titled.Config)
	usePgBouncer(t, sys, "DATABASE_URL")
	first := sys.Command("serve")
	sys.Env["LISTEN"] = harness.FreeAddr(t)
	second, secondURL := sys.Command("serve"), "http://"+sys.Env["LISTEN"]
	first.AwaitReady(sys.URL)
	second.AwaitReady(secondURL)
	if n := sys.Count(`SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version`); n != 0 {
		t.Errorf("%d migrations were applied twice", n)
	}
	agent := sys.Agent("helper")
	agents := []*harness.Agent{agent, harness.NewAgent(t, secondURL, agent.Key)}

	sys.Target.OnWrite(harness.StoreThenDrop)
	op := titled.Create(agent, "lost", "open")
	waited := make(chan *harness.Reply, 1)
	go func() { waited <- agents[1].Fetch("lost?wait=55s") }()
	sys.SignIn(harness.Approver).Approve(op)
	if op := (<-waited).Want(http.StatusOK).Operation(); op.State != "succeeded" || op.ResultField("ticket") != "1" || len(sys.Target.Reads()) == 0 {
		t.Errorf("after %d lookups the operation is %+v", len(sys.Target.Reads()), op)
	}

	const operations = 60 // Each is submitted to both replicas at once.
	title := func(i int) string { return fmt.Sprint("load-", i/2) }
	sent := []string{"lost"}
	for i, reply := range harness.AtOnce(2*operations, func(i int) *harness.Reply {
		return agents[i%2].Do(http.MethodPost, "/v1/operations?wait=55s", harness.Intent{ID: title(i), Tool: "note", Params: titled.Params(title(i))})
	}) {
		if reply.Status == http.StatusCreated {
			sent = append(sent, title(i))
		} else {
			reply.Want(http.StatusOK)
		}
		wantRevision(t, reply.Operation(), "succeeded", 1, 0)
	}
	titled.WantSent(t, sys, sent...)
	if listed := len(agent.List("state=succeeded&limit=100").Operations); listed != operations+1 || len(sent) != listed {
		t.Errorf("%d operations are listed, and %d were new", listed, len(sent))
	}

	sys.Command("audit", "verify").Succeeds()
	keys := strings.Split(strings.TrimSpace(sys.Command("keys", "list").Succeeds()), "\n")
	sys.Command("keys", "revoke", strings.Fields(keys[len(keys)-1])[0]).Succeeds()
	agents[1].Fetch("lost").WantProblem(http.StatusUnauthorized, "unauthenticated")
	if sys.Count(`SELECT incident FROM lineage`) != 0 {
		t.Error("the pooler was taken for another database")
	}
	sys.Tamper(`UPDATE lineage SET timeline = 'another'`)
	harness.Eventually(t, "a running replica to notice a move", func() bool { return sys.Count(`SELECT incident FROM lineage`) == 1 })
	first.Stop()
	second.Stop()
	if !strings.Contains(first.Log(), "mode=pooler") {
		t.Error("the log does not say that a pooler was found")
	}
}

func TestATargetBehindPgBouncerCommitsSynchronously(t *testing.T) {
	t.Parallel()
	sys := harness.NewUnmigrated(t, `
agents: {helper: {tools: [note]}}
targets: {shop: {postgres: "${SHOP_DATABASE_URL}"}}
tools:
  note:
    description: Add a note.
    target: shop
    params: {type: object, properties: {title: {type: string}}}
    approval: [{count: 0}]
    sql: {statement: "INSERT INTO notes VALUES ($1, current_setting('synchronous_commit'))", args: ["{{ params.title }}"]}`)
	db := shop.Add(t, sys, `CREATE TABLE notes (title jsonb, durability text)`)
	db.Exec(`ALTER DATABASE ` + db.Text(`SELECT current_database()`) + ` SET synchronous_commit = off`)
	usePgBouncer(t, sys, shop.Variable)
	sys.Serve()
	agent := sys.Agent("helper")
	harness.AtOnce(12, func(i int) harness.Operation {
		return agent.Await(titled.Create(agent, fmt.Sprint(i), "note").OperationID, "succeeded")
	})
	db.Want("12", `SELECT count(*) FROM notes WHERE durability = 'on' AND jsonb_typeof(title) = 'string'`)
}
