package history

import "testing"

func TestTheStartOfAnyReleasesRevisionSaysWhatItWas(t *testing.T) {
	for head, want := range map[string]string{
		`{"number":1,"digest":"d","summary":"Pay \"10\"","params":{"amount":10}}`: `Pay "10"`,
		`{"number":1,"digest":"d","summary":"Pay 10","params":{"note":"cut he`:    "Pay 10",
		`{"number":1,"digest":"d","params":{"summary":"Pay 1"},"request":{"me`:    `pay {"summary":"Pay 1"}`,
		`{"number":1,"digest":"d","params":{"note":"cut he`:                       "pay",
	} {
		if got := summaryIn([]byte(head), "pay"); got != want {
			t.Errorf("%s gives %q, want %q", head, got, want)
		}
	}
}
