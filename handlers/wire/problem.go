package wire

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string        `json:"type"`
	Title  string        `json:"title"`
	Status int           `json:"status"`
	Detail string        `json:"detail"`
	Code   fault.Code    `json:"code"`
	Errors []fault.Field `json:"errors,omitempty"`
	// RetryAfter is in seconds. When it is set, the same request is safe to send again.
	RetryAfter int `json:"retry_after,omitzero"`

	// With already_taken, these are of the operation that holds the key, and with equal_write of the earlier one.
	// The last three are set only if the caller may see it.
	State       lifecycle.State  `json:"state,omitzero"`
	Effect      lifecycle.Effect `json:"effect,omitzero"`
	OperationID string           `json:"operation_id,omitzero"`
	Result      jsontext.Value   `json:"result,omitzero"`
	Untrusted   bool             `json:"untrusted,omitzero"`
}

// NewProblem shows what is safe to show of err.
func NewProblem(err error) Problem {
	f := fault.From(err)
	p := Problem{
		Type: "about:blank", Title: http.StatusText(f.Code.Status()), Status: f.Code.Status(),
		Detail: f.Message.String(), Code: f.Code, Errors: f.Fields, RetryAfter: int(math.Ceil(f.RetryAfter.Seconds())),
	}
	if h := f.Holder; h != nil {
		p.State, p.Effect = lifecycle.State(h.State), lifecycle.Effect(h.Effect)
		p.OperationID, p.Result, p.Untrusted = h.OperationID, h.Result, h.Result != nil
	}
	return p
}

// Encode writes an answer. A message may quote a caller's bad UTF-8, which is replaced.
func Encode(value any) ([]byte, error) { return json.Marshal(value, jsontext.AllowInvalidUTF8(true)) }

// Decode reads a caller's JSON object into a T, whose fields have json tags.
// Names must match exactly, and an unknown one is refused.
func Decode[T any](body []byte) (value T, err error) {
	body = jsondata.TrimBOM(body)
	if err := jsondata.Check(body); err != nil {
		return value, err
	}
	err = json.Unmarshal(body, &value, json.RejectUnknownMembers(true))
	misfit, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return value, err
	}
	switch name := misfit.JSONPointer.LastToken(); {
	case misfit.JSONPointer == "":
		return value, fault.Newf(fault.InvalidRequest, "The body must be a JSON object.")
	case errors.Is(err, json.ErrUnknownName):
		hint := cmp.Or(human.Suggest(name, fieldNames[T]()), ".")
		return value, fault.Newf(fault.InvalidRequest, "There is no field %.80q%s", name, hint)
	default:
		return value, fault.Newf(fault.InvalidRequest, "The field %q must be a %s.", name, misfit.GoType.Kind())
	}
}

func fieldNames[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}
