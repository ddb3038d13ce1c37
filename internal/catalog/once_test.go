package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
)

func TestBusinessKeyIsRenderedOrAbsent(t *testing.T) {
	tool := compile(t, "request: {path: /t}", "params: {properties: {order: {type: string}}}", `once: "order/{{ params.?order }}"`)
	for params, want := range map[string]string{`{"order": "7"}`: "order/7", `{}`: "", `{"order": ""}`: ""} {
		if got, err := tool.Call(target.Input{Params: []byte(params)}).BusinessKey(); got != want || err != nil {
			t.Errorf("%s has the key %q (%v), want %q", params, got, err, want)
		}
	}
}

func TestOnceThatCannotNameAnEffectIsReported(t *testing.T) {
	for once, want := range map[string]string{"true": "is no switch", "refund": "same key", `"{{ op.id }}"`: "never stop", "{for: 1h}": "is required"} {
		c, err := catalog.Parse("countersign.yaml", []byte(`
targets: {desk: {url: "https://desk.test"}}
tools: {open: {description: Open., target: desk, params: {type: object}, request: {path: /t}, once: `+once+`}}`))
		said := fmt.Sprint(err)
		if err == nil {
			said = fmt.Sprint(c.Warnings)
		}
		if !strings.Contains(said, want) {
			t.Errorf("once: %s gave %s, want %q", once, said, want)
		}
	}
}
