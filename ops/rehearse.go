package ops

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Rehearsal is what intake would make of an intent.
type Rehearsal struct {
	checks.Trial
	Marker string
	// BusinessKey is the text of the trial's.
	BusinessKey string
	// Need is how many approvals it would need, under its tier and its caps.
	Need int

	catalog *catalog.Catalog
	caller  identity.Caller
}

// Undo rehearses a call that would take the rehearsed one back. Its tool need not be on the agent's list.
func (r Rehearsal) Undo(
	ctx context.Context, tool string, params jsontext.Value,
) (*catalog.Call, target.Request, error) {
	in := lifecycle.Intent{OperationID: "undo", Tool: tool, Params: params}
	link := lifecycle.UndoLink{ID: uuid.New(), ByPerson: true}
	undo, err := rehearse(r.catalog, r.caller, in, link, nil, fromTarget(ctx, r.catalog))
	return undo.Call, undo.Request, cmp.Or(err, undo.Refusal)
}

// Rehearse runs the checks of intake with no database. It reads the bound object from the
// target, and sends no write. No business key counts as taken, every cap as unused, and the trail as empty.
func Rehearse(ctx context.Context, c *catalog.Catalog, caller identity.Caller, in lifecycle.Intent) (Rehearsal, error) {
	return rehearse(c, caller, in, lifecycle.UndoLink{}, nil, fromTarget(ctx, c))
}

// fromTarget uses the stored connections, if the catalog has been given the token store.
func fromTarget(ctx context.Context, c *catalog.Catalog) checks.Sources {
	sources := checks.Sources{Connection: checks.AnyConnection, Trail: checks.NoNewReplies}
	if c.Connections != nil {
		sources.Connection = checks.New(c).StoredConnections(ctx)
	}
	sources.ReadObject = func(call *catalog.Call) (*target.Object, error) {
		object, _, err := call.ReadObject(ctx)
		return object, err
	}
	return sources
}

// RehearseOffline is Rehearse with no target either. It is told the bound object, how much of each cap is used,
// and which tools have replied before.
func RehearseOffline(
	c *catalog.Catalog, caller identity.Caller, in lifecycle.Intent, object jsontext.Value,
	used map[string]decimal.Decimal, replied []string,
) (Rehearsal, error) {
	madeUp := func(call *catalog.Call) (*target.Object, error) { return call.MadeUpObject(object), nil }
	sources := checks.Sources{Connection: checks.AnyConnection, ReadObject: madeUp}
	sources.Trail = func(*lifecycle.Brief) (trail approvals.Trail, _ error) {
		for _, tool := range replied {
			trail = trail.With(approvals.TrailOf(approvals.Reply{Tool: tool}, c.Tools[tool].Labels))
		}
		return trail, nil
	}
	return rehearse(c, caller, in, lifecycle.UndoLink{}, used, sources)
}

func rehearse(
	c *catalog.Catalog, caller identity.Caller, in lifecycle.Intent, undoOf lifecycle.UndoLink,
	used map[string]decimal.Decimal, sources checks.Sources,
) (Rehearsal, error) {
	in, err := lifecycle.Normalize(in)
	if err != nil {
		return Rehearsal{}, err
	}
	o := lifecycle.New(caller, in, in.OperationID, time.Now().UTC())
	o.UndoOf = undoOf
	sources.KeyHolder = checks.NoKeyHolder
	sources.CapTotal = func(charge approvals.Charge, _ uuid.UUID) (decimal.Decimal, error) {
		return used[charge.Cap], nil
	}
	t := checks.New(c).Try(o, in.Params, sources, checks.StepRequest)
	return Rehearsal{
		Trial: *t, Marker: o.Marker, BusinessKey: t.BusinessKey.Text, Need: approvals.Open(t.Rule(), 0, o.Now).Need,
		catalog: c, caller: caller,
	}, nil
}

// Replay judges recent operations by this service's configuration. It changes nothing, and asks no target.
func (s *Service) Replay(ctx context.Context, last time.Duration) ([]*checks.ToolReplay, error) {
	return checks.Replay(ctx, s.Catalog, s.store, last)
}
