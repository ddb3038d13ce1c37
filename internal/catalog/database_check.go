package catalog

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/target/sqltarget"
)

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
