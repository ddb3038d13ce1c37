package ops

import (
	"context"

	"github.com/countersign/countersign/ops/lifecycle"
)

// identifyRead is for a read without an ID. Most are simply made again. But an equal one that has needed a person is
// polled, and if they refused it, they are asked about this one too.
func (in *intake) identifyRead(ctx context.Context) error {
	tool := in.Catalog.Tools[in.intent.Tool].ForParams(in.intent.Params)
	if !tool.MayNeedPerson() {
		return nil
	}
	in.equal = in.newEqualWrites()
	in.equal.search.IsRead, in.equal.search.Reach = true, lifecycle.ReadIsRememberedFor
	conversation := lifecycle.ConversationOf(in.caller)
	found, err := in.store.FindEqual(ctx, &in.equal.search, func(o *lifecycle.Brief) bool {
		// With no address, what it reads at an MCP server may be a conversation's own, as a browser's page is.
		return o.ConversationID() == conversation || o.Egress.Host != "" || tool.Target.MCP == nil
	})
	if found == nil {
		return err
	}
	aftermath, err := in.store.Aftermath(ctx, found.ID, conversation)
	if err != nil {
		return err
	}
	if (lifecycle.EarlierWrite{Brief: found, Aftermath: aftermath}).IsReadToPoll() {
		in.arrival = Repeated
		in.existing, err = in.store.LoadOrStub(found.ID)
		return err
	}
	in.insistedOn = &lifecycle.Operation{Brief: *found}
	return nil
}
