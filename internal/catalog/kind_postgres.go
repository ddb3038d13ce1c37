package catalog

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/sqltarget"
)

func postgresKind() kind {
	return kind{
		setting: "postgres", action: "sql", responseFields: sqltarget.ResponseFields, whenAbsent: "size(item) == 0",
		open: openPostgres, finish: finishSQLTool,
	}
}

func openPostgres(c *compiler, key string, t *Target) {
	endpoint := c.checkEndpoint(key+".postgres", t.Postgres)
	c.refuseHTTPSettings(key, t,
		"does not apply to a database; put the user, the password, sslmode and sslrootcert in `postgres`")
	c.checkSQLOutcomes(key+".outcomes", t.Outcomes)
	t.URL, t.Account = endpoint.Address(), fingerprint(endpoint.Identity())
	t.login = outbound.NewAccount(config.Target{}, nil, []string{endpoint.Password()})
	t.Client = sqltarget.New(t.Target, endpoint, t.Credentials())
}

func finishSQLTool(c *compiler, key string, t *Tool) {
	t.HasReceipts = !t.IsRead()
	if client, ok := t.Target.Client.(*sqltarget.Client); ok && t.HasReceipts {
		client.ExpectWrites()
	}
	c.checkSQLOutcomes(key+".outcomes", t.Outcomes)
	if t.Idempotency != nil {
		c.Errorf(key+".idempotency",
			"does not apply to a database, where the receipt already keeps a write from happening twice")
	}
	if t.Lookup != nil && t.Settings.Lookup.Next != nil {
		c.Errorf(key+".lookup.next", "does not apply to a database, whose rows come on one page")
	}
}

// checkSQLOutcomes allows only the outcomes that a rollback makes true.
func (c *compiler) checkSQLOutcomes(key string, rules []config.Outcome) {
	for i, rule := range rules {
		if is := target.Outcome(rule.Is); is == target.Applied || is == target.Unknown || is == target.NotSent {
			c.Errorf(index(key, i)+".is", "must be refused, errored, retry or stale: on a database a rule rolls the transaction back, and only its commit makes it applied")
		}
	}
}

// CheckDatabases asks each PostgreSQL target whether its tools can work, and changes nothing there.
// It adds an error for what cannot, and a warning for a database that could not be asked.
func (c *Catalog) CheckDatabases(ctx context.Context) {
	for _, name := range Names(c.Targets) {
		if client, ok := c.Targets[name].Client.(*sqltarget.Client); ok {
			if err := c.checkDatabase(ctx, name, client); err != nil {
				c.Warnf("targets."+name, "%v", err)
			}
		}
	}
}

func (c *Catalog) checkDatabase(ctx context.Context, name string, client *sqltarget.Client) error {
	needsReceipts := false
	for _, toolName := range Names(c.Tools) {
		t := c.Tools[toolName]
		if t.Target.Name != name {
			continue
		}
		needsReceipts = needsReceipts || t.HasReceipts
		actions := t.actions()
		for _, key := range Names(actions) {
			if err := client.CheckStatement(ctx, actions[key].SQL.Statement); errors.Is(err, sqltarget.ErrNotChecked) {
				return err
			} else if err != nil {
				c.Errorf(key+".sql.statement", "%s refuses it: %v", name, err)
			}
		}
	}
	if !needsReceipts {
		return nil
	}
	setup, err := client.CheckReceipts(ctx)
	if setup != "" {
		c.Errorf("targets."+name, "its role cannot keep receipts, so every write would be refused. An administrator must run this in that database:\n\n%s\n", setup)
	}
	return err
}
