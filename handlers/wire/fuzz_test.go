package wire_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/ops/lifecycle"
)

// FuzzIntake checks that a body is either refused as the caller's fault, or keeps every value.
func FuzzIntake(f *testing.F) {
	for _, params := range []string{
		`{}`, `null`, `{"b": [true, null, {"": "政策"}], "a": "\u202e\ud83d\ude00\/"}`, `[1.0, -0, 1e21, 0.10, 1E-7, 5e-324, 9007199254740992]`,
		`9007199254740993`, `1e400`, `1e-400`, `{"a": 1, "\u0061": 2}`, `"\ud800"`, `"\u0000"`, "\"\xff\"", `1} {`, strings.Repeat("[", 40) + strings.Repeat("]", 40),
	} {
		f.Add([]byte(`{"operation_id": "op-1", "tool": "open", "reason": "Why", "params": ` + params + `}`))
	}
	f.Add([]byte("\xEF\xBB\xBF" + `{"params": {"a": 1}}`))
	f.Add([]byte(`{"Tool": 1}`))

	f.Fuzz(func(t *testing.T, body []byte) {
		intent, err := wire.Decode[lifecycle.Intent](body)
		if err != nil {
			if !fault.Is(err, fault.InvalidRequest) && !fault.Is(err, fault.TooLarge) {
				t.Fatalf("the refusal does not blame the request: %v", err)
			}
			return
		}
		sent, _ := exactly(t, jsondata.TrimBOM(body)).(map[string]any)
		for name, got := range map[string]string{"operation_id": intent.OperationID, "tool": intent.Tool, "reason": intent.Reason, "run": intent.Run} {
			if want, _ := sent[name].(string); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
		if len(intent.Params) > 0 {
			checkCanonical(t, intent.Params, sent["params"])
		}
	})
}

func checkCanonical(t *testing.T, params []byte, want any) {
	canonical, err := jsondata.Canonical(params)
	if err != nil {
		t.Fatalf("accepted parameters have no canonical form: %v", err)
	}
	if again, err := jsondata.Canonical(canonical); err != nil || !bytes.Equal(again, canonical) {
		t.Errorf("%s became %s: %v", canonical, again, err)
	}
	if got := exactly(t, canonical); !reflect.DeepEqual(got, want) {
		t.Errorf("%s holds %v, want %v", canonical, got, want)
	}
}

// fraction is a number's exact value, in lowest terms.
type fraction string

// exactly decodes with the standard library, which the product does not use for intake.
func exactly(t *testing.T, data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q was accepted, and is not JSON: %v", data, err)
	}
	return withFractions(value)
}

func withFractions(value any) any {
	switch v := value.(type) {
	case json.Number:
		if exact, ok := new(big.Rat).SetString(v.String()); ok {
			return fraction(exact.RatString())
		}
		return fraction("0") // No other accepted number has an exponent too large for Rat.
	case []any:
		for i := range v {
			v[i] = withFractions(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withFractions(v[key])
		}
	}
	return value
}
