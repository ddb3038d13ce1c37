package catalog

import (
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/sqltarget"
)

func postgresKind() kind {
	return kind{
		setting: "postgres", action: "sql", responseFields: sqltarget.ResponseFields, whenAbsent: "size(item) == 0",
		open: openPostgres, compile: compileSQL, finish: finishSQLTool,
	}
}

func openPostgres(c *compiler, key string, t *Target) {
	endpoint, warnings, err := pg.ParseEndpoint(t.Postgres)
	if err != nil {
		c.Errorf(key+".postgres", "%v", err)
	}
	for _, warning := range warnings {
		c.Warnf(key+".postgres", "%s", warning)
	}
	c.refuseHTTPSettings(key, t, "does not apply to a database; put the user, the password, sslmode and sslrootcert in `postgres`")
	c.checkSQLOutcomes(key+".outcomes", t.Outcomes)
	t.URL, t.Account = endpoint.Address(), fingerprint(endpoint.Identity())
	t.login = outbound.NewAccount(config.Target{}, nil, []string{endpoint.Password()})
	t.Client = sqltarget.New(t.Target, endpoint, t.Credentials())
}

func compileSQL(c *compiler, key string, action config.Action, role target.Role, t *Target, scope expr.Scope) target.Template {
	return sqltarget.Compile(c, key, *action.SQL, role, t.URL, scope)
}

func finishSQLTool(c *compiler, key string, t *Tool) {
	t.HasReceipts = !t.IsRead()
	if client, ok := t.Target.Client.(*sqltarget.Client); ok && t.HasReceipts {
		client.ExpectWrites()
	}
	c.checkSQLOutcomes(key+".outcomes", t.Outcomes)
	if t.Idempotency != nil {
		c.Errorf(key+".idempotency", "does not apply to a database, where the receipt already keeps a write from happening twice")
	}
	if t.Tool.Lookup != nil && t.Tool.Lookup.Next != nil {
		c.Errorf(key+".lookup.next", "does not apply to a database, whose rows come on one page")
	}
}

// checkSQLOutcomes allows only the outcomes that a rollback makes true.
func (c *compiler) checkSQLOutcomes(key string, rules []config.Outcome) {
	for i, rule := range rules {
		switch target.Outcome(rule.Is) {
		case target.Applied, target.Unknown, target.NotSent:
			c.Errorf(index(key, i)+".is", "must be refused, errored, retry or stale: on a database a rule rolls the transaction back, and only its commit makes it applied")
		default:
		}
	}
}
