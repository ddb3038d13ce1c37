package jsondata_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/jsondata"
)

func TestRepliesAreLimitedInDepthAndValues(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct {
		data      string
		maxValues int
		over      bool
	}{
		{nested(100), 1000, false}, {nested(101), 1000, true}, {`{"a": [1, 2]}`, 4, false}, {`{"a": [1, 2]}`, 3, true},
	} {
		if _, err := jsondata.DecodeReply([]byte(c.data), c.maxValues); errors.As(err, new(jsondata.LimitError)) != c.over {
			t.Errorf("%.20s within %d values gave %v", c.data, c.maxValues, err)
		}
		if _, err := jsondata.Decode([]byte(c.data)); err != nil {
			t.Errorf("what is already stored must still open: %v", err)
		}
	}
}

func TestLoneSurrogatesAreToldFromWholeCharacters(t *testing.T) {
	for data, lone := range map[string]bool{
		`"\ud83d"`: true, `{"\ude00x": 1}`: true, `"\ud83d\ude00"`: false, `"\\ud83d"`: false, `{"a": "\ufffd", "a": 1}`: false,
	} {
		if jsondata.HasLoneSurrogate([]byte(data)) != lone {
			t.Errorf("%s: want %t", data, lone)
		}
	}
}

func TestDecodeKeepsIntegersExact(t *testing.T) {
	for data, want := range map[string]any{
		"9007199254740993": int64(9007199254740993), "18446744073709551615": uint64(18446744073709551615),
		"18446744073709551616": jsondata.LongNumber("18446744073709551616"), "2.5": 2.5,
		"1.0000000000000000001": jsondata.LongNumber("1.0000000000000000001"), "1e-400": jsondata.LongNumber("1e-400"),
	} {
		got, err := jsondata.Decode([]byte(data))
		if encoded, _ := jsondata.Encode(got); err != nil || got != want || string(encoded) != data {
			t.Errorf("%s became %#v (%v), and then %s", data, got, err, encoded)
		}
	}
}

func TestDecodeIsLenientAndMapStringsReachesKeys(t *testing.T) {
	value, err := jsondata.Decode([]byte("\ufeff" + `{"b": 1, "b": ["x", 2.0], "a": null}`))
	if got, _ := jsondata.Encode(jsondata.MapStrings(value, strings.ToUpper)); err != nil || string(got) != `{"A":null,"B":["X",2]}` {
		t.Errorf("got %s and %v", got, err)
	}
	if _, err := jsondata.Decode([]byte(`{} x`)); err == nil {
		t.Error("trailing text was accepted")
	}
}

func TestStringsAreFoundAtAnyDepthAndUpToAnError(t *testing.T) {
	for data, want := range map[string][]string{
		`{"a": ["b", 1, null, {"c": "d"}], "e": true}`: {"a", "b", "c", "d", "e"},
		`"https:\/\/a.example\u002f\n"`:                {"https://a.example/\n"},
		`{"a": "first", "a": ""}`:                      {"a", "first", "a", ""},
		"[\"a\xffb\", \"c\"]":                          {"a\ufffdb", "c"},
		`["a", oops, "b"]`:                             {"a"},
		`["a", "cut`:                                   {"a"},
		`12`:                                           nil,
		``:                                             nil,
	} {
		if got := jsondata.Strings([]byte(data)); !slices.Equal(got, want) {
			t.Errorf("the strings of %q are %q, want %q", data, got, want)
		}
	}
}
