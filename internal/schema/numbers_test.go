package schema_test

import "testing"

func TestBoundsAndMultiplesAreExact(t *testing.T) {
	for _, c := range []struct {
		keywords, value string
		fits            bool
	}{
		{`"multipleOf": 0.01`, "19.99", true},
		{`"multipleOf": 0.01`, "4.35", true},
		{`"multipleOf": 0.01`, "19.991", false},
		{`"multipleOf": 0.1`, "0.30000000000000004", false},
		{`"maximum": 0.3`, "0.3", true},
		{`"maximum": 0.29999999999999999999`, "0.3", false},
		{`"exclusiveMinimum": 0.29999999999999999999`, "0.3", true},
		{`"maximum": 99999999999999999999`, "100000000000000000000", false},
		{`"enum": [100000000000000000001]`, "100000000000000000000", false},
	} {
		s := compile(t, `{"properties": {"n": {"type": "number", `+c.keywords+`}}}`)
		if err := validate(t, s, `{"n": `+c.value+`}`); (err == nil) != c.fits {
			t.Errorf("%s under %s gave %v", c.value, c.keywords, err)
		}
	}
}
