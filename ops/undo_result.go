package ops

import (
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// A write that an operator settles as applied has only the result that they type. Its undo may need a part of that.
// They are asked for it when they settle, and again when they want the undo, so it is never lost for good.

// checkTypedResult refuses a result that o's undo could not use. An empty one passes.
func (s *Service) checkTypedResult(o *lifecycle.Operation, typed string) error {
	if typed == "" {
		return nil
	}
	if err := jsondata.CheckTyped(typed); err != nil {
		return fault.Invalid("/result", fault.From(err).Message)
	}
	return s.checker.CheckResultForUndo(o, []byte(typed))
}

// withSuppliedResult returns o, or a copy with the result that v typed, if they did. The copy must never be stored.
func (s *Service) withSuppliedResult(
	v history.Viewer, o *lifecycle.Operation, typed string,
) (*lifecycle.Operation, error) {
	if typed == "" {
		return o, nil
	}
	if err := v.RequireOperator(); err != nil {
		return nil, err
	}
	if len(s.checker.UndoLacks(o, o.Result)) == 0 {
		return nil, fault.New(fault.WrongState, msg.ResultIsKnown)
	}
	supplied := *o
	supplied.Result = []byte(typed)
	return &supplied, s.checkTypedResult(o, typed)
}
