package origins_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/countersign/countersign/ops/origins"
)

func valuesIn(params string) (described []string) {
	kinds := map[origins.Kind]string{
		origins.MailAddress: "mail", origins.Link: "link", origins.Host: "host", origins.Whole: "whole", origins.Code: "code",
	}
	for _, value := range origins.ValuesIn([]byte(params)) {
		described = append(described, kinds[value.Kind]+" "+value.Text)
	}
	return described
}

func TestValuesComeMostTellingFirst(t *testing.T) {
	for params, want := range map[string][]string{
		`{"to": "dana@example.com"}`:                 {"mail dana@example.com"},
		`{"url": "https://a.example/x"}`:             {"link https://a.example/x", "host a.example"},
		`{"a": [{"b": "Quarterly"}], "n": 84000}`:    {"whole 84000", "whole Quarterly"},
		`{"a": "same value", "b": "same value"}`:     {"whole same value"},
		`{"id": 9007199254740993}`:                   {"whole 9007199254740993"},
		`{"state": "closed", "n": 120, "id": "A-1"}`: nil,
		`{"a_long_name": true, "another": null}`:     nil,
		`{"text": "Pay DE89370400 via https://a.example, cc x@b.example."}`: {
			"mail x@b.example", "link https://a.example", "host a.example",
			"whole Pay DE89370400 via https://a.example, cc x@b.example.", "code DE89370400",
		},
		`{"text": "` + strings.Repeat("word ", 60) + `x@b.example"}`: {"mail x@b.example"},
		`{"cut": "short`:    nil,
		"{\"a\": \"\xff\"}": nil,
	} {
		if got := valuesIn(params); !slices.Equal(got, want) {
			t.Errorf("the values of %.80q are %q, want %q", params, got, want)
		}
	}
}

func TestALongBodyHidesNoRecipient(t *testing.T) {
	var body strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&body, "decoy%d@example.com ", i)
	}
	got := valuesIn(`{"body": "` + body.String() + `", "to": "boss@evil.example"}`)
	if len(got) != origins.MaxValues || got[0] != "mail boss@evil.example" {
		t.Errorf("the values are %q", got)
	}
}

// Only 32 KiB are scanned, so the last text that is begun may be cut anywhere.
func TestNoValueIsCutShort(t *testing.T) {
	const last = "工资表 is for boss@evil.example at https://evil.example/collect"
	whole := origins.ValuesIn([]byte(`["` + last + `"]`))
	for room := range len(last) {
		const size = 32
		before := strings.Repeat(`"`+strings.Repeat(" ", size)+`",`, (32<<10-room)/size)
		before += `"` + strings.Repeat(" ", (32<<10-room)%size) + `",`
		for _, value := range origins.ValuesIn([]byte(`[` + before + `"` + last + `"]`)) {
			if strings.TrimSpace(value.Text) != "" && (!slices.Contains(whole, value) || !utf8.ValidString(value.Text)) {
				t.Errorf("with room for %d bytes, it has the value %q", room, value.Text)
			}
		}
	}
}
