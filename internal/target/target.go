// Package target is all that the core knows of the systems it writes to.
//
// Each kind of target, such as httptarget, provides a Template that renders a
// tool's request, and a Client that exchanges it. Package targettest has the
// conformance suite that every kind must pass.
package target

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
)

// Client talks to one target. It connects when it is first used, and is safe for concurrent use. All
// that it returns has the credentials redacted, except Object.Unredacted. A call brings its own
// credentials. What belongs to no call, such as a probe, uses those that the target is configured with.
type Client interface {
	// Send hands the request over at most once, and not after ctx's deadline.
	// The outcome is NotSent only if the target cannot have got it. If it may have, no clear answer means Unknown.
	Send(ctx context.Context, call Call, d Delivery) Answer
	// ReadObject reads the object that call is bound to. The error is a refusal
	// if the object is gone, and fault.Unavailable if it could not be read this time.
	ReadObject(ctx context.Context, call Call) (*Object, Signal, error)
	// Lookup searches for call's write. forProof says that a miss would be taken
	// as proof of absence, and so is worth extra requests to confirm.
	Lookup(ctx context.Context, call Call, forProof bool) Finding
	// Probe checks whether a request could be handed over now. It sends none.
	Probe(ctx context.Context) Signal
	// Close releases what the client holds open. No exchange may be in progress.
	Close()
}

// Poller is a Client whose target can accept a write as a job, and report on it later.
type Poller interface {
	// Poll asks once about the job in an Answer's Job. The outcome is Applied or Refused if the job has
	// ended. Otherwise it is Unknown, with Accepted set if the target reported the job as still under way.
	Poll(ctx context.Context, call Call, job jsontext.Value) Answer
}

// ReceiptKeeper is a Client that leaves each write's result at its target, where retention must reach it.
type ReceiptKeeper interface {
	// EraseReceipts removes the results of the writes with these markers. It passes over one that has no receipt.
	EraseReceipts(ctx context.Context, markers []string) error
}

// Template makes one of a tool's requests. Its shape comes from the configuration alone.
type Template interface {
	Render(vars expr.Vars) (Request, error)
	// Exprs lists the expressions in all its parts.
	Exprs() []*expr.Expr
}

// Compiler is what a kind needs to compile its part of a configuration. key is
// the place in the file, such as "tools.refund.request.path". After an error it
// carries on, so that all errors are found in one run.
type Compiler interface {
	Template(key, source string, scope expr.Scope) *expr.Template
	// Tree compiles every string in JSON data, for expr.RenderTree.
	Tree(key string, data any, scope expr.Scope) any
	OneOf(key, value string, allowed ...string)
	Errorf(key, format string, args ...any)
}
