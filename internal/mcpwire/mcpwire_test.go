package mcpwire

import "testing"

func TestOnlyTextThatAHeaderWouldChangeIsWrapped(t *testing.T) {
	for text, want := range map[string]string{
		"tools/call":      "tools/call",
		"two words":       "two words",
		" padded":         "=?base64?IHBhZGRlZA==?=",
		"a\nb":            "=?base64?YQpi?=",
		"工单":              "=?base64?5bel5Y2V?=",
		"=?base64?YQ==?=": "=?base64?PT9iYXNlNjQ/WVE9PT89?=",
	} {
		if got := HeaderValue(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}
