package target

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
)

// Object is a bound object as it was read, with the target's credentials redacted.
type Object struct {
	JSON    jsontext.Value `json:"json"`
	Version jsontext.Value `json:"version"`
	ReadAt  time.Time      `json:"read_at"`
	// Columns is set when JSON is a list of rows, and gives the order of their members.
	Columns []string `json:"columns,omitempty"`
	// Key names those of them that are the primary key, if that is known.
	Key []string `json:"key,omitempty"`
	// Garbled says why some of its text could not be decoded, if so. U+FFFD then stands for what was lost.
	Garbled string `json:"garbled,omitzero"`
	// ReplacedBy names the parameter that overwrites it, if its tool does. Version is then its content.
	ReplacedBy string `json:"replaced_by,omitzero"`
	// Unredacted is set, on a fresh read, if redaction changed anything. It is never stored.
	Unredacted *Object `json:"-"`
}

// AddTo sets the variables `object` and `version`.
func (o *Object) AddTo(vars expr.Vars) {
	vars["object"], vars["version"] = decodeLazilyIfLarge(o.JSON), decodeLazilyIfLarge(o.Version)
}

// maxEagerBytes is the largest JSON that a call keeps decoded while it waits for a target or
// the database. Decoded JSON can take fifty times the memory of its text.
const maxEagerBytes = 16 << 10

func decodeLazilyIfLarge(data jsontext.Value) any {
	decode := func() any {
		value, _ := jsondata.Decode(data)
		return value
	}
	if len(data) > maxEagerBytes {
		return expr.Lazy(decode)
	}
	return decode()
}

// ObjectRead is a tool's compiled `object`, or its `confirm`.
type ObjectRead struct {
	Request Template
	Version []*expr.Expr
	// Check takes the place of Version for `confirm`. The version is then true or false.
	Check *expr.Expr
	// Absent is nil unless the tool can be bound to an object that does not exist yet.
	Absent *expr.Expr
	// NeedsJSON is set when some expression of the tool reads a field of the object.
	NeedsJSON bool
	// MayBeEmpty is set when the version is the content itself, so that an empty one is a version too.
	MayBeEmpty bool
}

// AbsentObject stands for an object that does not exist yet. No other has null as its version.
func AbsentObject() *Object {
	return &Object{JSON: jsontext.Value("null"), Version: jsontext.Value("null")}
}

// EvalVersion gives the object's version, from vars with `object` and `response`.
// A lone expression must have a value: without one, no change would be noticed.
func (r *ObjectRead) EvalVersion(vars expr.Vars, garbled expr.Garbled) (jsontext.Value, error) {
	parts := make([]any, len(r.Version))
	for i, e := range r.Version {
		part, _, err := e.Eval(garbled.Guard(vars, e))
		if err != nil {
			return nil, err
		}
		parts[i] = part
	}
	if len(parts) > 1 {
		return jsondata.Encode(parts)
	}
	if expr.Format(parts[0]) == "" && !r.MayBeEmpty {
		return nil, fmt.Errorf("`%s` is empty", r.Version[0].Source)
	}
	return jsondata.Encode(parts[0])
}
