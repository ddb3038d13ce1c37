package editor

import (
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/web/content"
)

const fieldConfig = `
targets: {desk: {url: "https://desk.test"}}
tools:
  tool:
    description: A tool.
    target: desk
    request: {path: /t}
    params:
      required: [title]
      properties: {title: {type: string}, note: {type: string}, n: {type: number}, ok: {type: boolean}, tags: {type: array}}
`

func TestFieldReadsWhatWasTypedByItsType(t *testing.T) {
	c, err := catalog.Parse("test.yaml", []byte(fieldConfig))
	if err != nil {
		t.Fatal(err)
	}
	params := content.Members([]byte(`{"title":"a\r\nb","note":"⟦U+202E⟧","n":5}`))
	const refused = "refused"
	for _, tc := range []struct{ name, typed, want string }{
		{"title", "a⟦U+000D⟧\nb", `"a\r\nb"`}, {"title", "a⟦U+000D⟧\nc", `"a\r\nc"`}, {"title", "12", `"12"`}, {"title", "", `""`},
		{"note", " ", ""}, {"note", invisible.Reveal("⟦U+202E⟧") + "!", `"⟦U+202E⟧!"`},
		{"n", " +12.5 ", "12.5"}, {"n", "1,000", refused}, {"n", "010", refused}, {"n", "9007199254740993", refused},
		{"ok", "True", "true"}, {"ok", "yes", refused},
		{"tags", `["a"]`, `["a"]`}, {"tags", `["a"`, refused},
	} {
		value, err := newField(c.Tools["tool"], tc.name, params[tc.name]).parse(tc.typed)
		got := string(value)
		if err != nil {
			got = refused
		}
		if got != tc.want {
			t.Errorf("%s typed as %q gave %s (%v), want %s", tc.name, tc.typed, got, err, tc.want)
		}
	}
}
