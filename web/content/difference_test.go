package content

import (
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/web/ui"
)

func drawDifference(t *testing.T, found ...change) *goquery.Document {
	t.Helper()
	all, _ := layOut(found)
	return draw(t, difference(all))
}

func draw(t *testing.T, component templ.Component) *goquery.Document {
	t.Helper()
	var page strings.Builder
	if _, err := ui.Render(t.Context(), &page, component); err != nil {
		t.Fatal(err)
	}
	document, err := goquery.NewDocumentFromReader(strings.NewReader(page.String()))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestChangeInALongLineIsShownWithItsSurroundings(t *testing.T) {
	same := strings.Repeat("长", 100_000)
	page := drawDifference(t, change{"body", Quoted(same + "读" + same), Quoted(same + "词" + same)})
	if was, is := page.Find("del mark").Text(), page.Find("ins mark").Text(); was != "读" || is != "词" {
		t.Errorf("%q became %q", was, is)
	}
	if text := page.Find("ins").Text(); strings.Count(text, "长") != 80 || strings.Count(text, "99,960 unchanged characters") != 2 {
		t.Errorf("the new line is shown as %.500q", text)
	}
}

func TestUnchangedLinesAreFolded(t *testing.T) {
	same := strings.Repeat("same\n", 50)
	page := drawDifference(t, change{"file", Quoted(same + "old\n" + same), Quoted(same + "new\n" + same)})
	if text := page.Text(); strings.Count(text, "same") != 4 || strings.Count(text, "48 unchanged lines") != 2 || page.Find("ins mark").Text() != "new" {
		t.Errorf("got %q", text)
	}
}

func TestManyChangedLinesStayWithinAPage(t *testing.T) {
	page := drawDifference(t, change{"file", Quoted(strings.Repeat("<\n\n", 200_000)), Quoted(strings.Repeat(">\n\n", 200_000))}, change{"amount", []byte("5"), []byte("500")})
	html, _ := page.Html()
	if len(html) > ui.MaxBlockBytes+maxBlocks*300 || page.Find("ins code").Text() != "500" {
		t.Errorf("the page has %d bytes, and the amount is %q", len(html), page.Find("ins code").Text())
	}
}

func TestNoChangeLooksLikeNone(t *testing.T) {
	for _, tc := range []struct{ before, after, was, is string }{
		{`"abc"`, `"abc "`, "abc", "abc␣"},
		{`"abc"`, `" abd"`, "abc", "␣abd"},
		{`"a b c"`, `"a c"`, "a b c", "a c"},
		{`"a b"`, `"a  b"`, "a b", "a ␣b"},
		{`"a b"`, `"a\tb"`, "a␣b", "a⇥b"},
		{`"a b"`, `"a\u00a0b"`, "a␣b", "a⟦U+00A0⟧b"},
		{`"abc"`, `"abc\n"`, "abc", "abc↵\n"},
		{`"a\nb\n"`, `"a \nc\n"`, "a\nb\n", "a␣\nc\n"},
		{`"a\n"`, `"a\n\n"`, "", "↵\n"},
		{`5`, `"5"`, `5`, `"5"`},
	} {
		page := drawDifference(t, change{"title", []byte(tc.before), []byte(tc.after)})
		if was, is := page.Find("del .text").Text(), page.Find("ins .text").Text(); was != tc.was || is != tc.is {
			t.Errorf("%s to %s is shown as %q to %q, want %q to %q", tc.before, tc.after, was, is, tc.was, tc.is)
		}
	}
}

func TestRowsAreMatchedByTheirKeyAndNeverByAGuess(t *testing.T) {
	const before = `[{"no":1,"iban":"A"},{"no":2,"iban":"B"},{"no":3,"iban":"C"}]`
	for _, tc := range []struct{ key, after, want string }{
		{"no", `[{"no":1,"iban":"A"},{"no":3,"iban":"X"}]`, "1 A; Gone 2 B; Changed 3 C X"},
		{"no", `[{"no":4,"iban":"D"},{"no":3,"iban":"C"},{"no":2,"iban":"B"},{"no":1,"iban":"A"}]`, "1 A; 2 B; 3 C; New 4 D"},
		{"", `[{"no":1,"iban":"A"},{"no":3,"iban":"X"}]`, "1 A; Gone 2 B; Gone 3 C; New 3 X"},
		{"no", `[{"no":1,"iban":"X"},{"no":1,"iban":"A"}]`, "1 A; Gone 2 B; Gone 3 C; New 1 X"},
	} {
		object := func(rows string) *target.Object {
			return &target.Object{JSON: []byte(rows), Columns: []string{"no", "iban"}, Key: strings.Fields(tc.key)}
		}
		var got []string
		for _, row := range draw(t, changedRows(compareRows(object(before), object(tc.after)))).Find("tbody tr").EachIter() {
			got = append(got, strings.Join(row.Find(".badge, .text").Map(func(_ int, s *goquery.Selection) string { return s.Text() }), " "))
		}
		if strings.Join(got, "; ") != tc.want {
			t.Errorf("by %q, %s is shown as %q, want %q", tc.key, tc.after, got, tc.want)
		}
	}
}

func TestIndentationCannotDwarfAValue(t *testing.T) {
	for _, value := range []string{
		strings.Repeat("[", 9999) + strings.Repeat("]", 9999),
		strings.Repeat("[", 30) + strings.Repeat("0,", 100_000) + "0" + strings.Repeat("]", 30),
	} {
		if got := Indented([]byte(value)); got != value {
			t.Errorf("%d bytes became %d", len(value), len(got))
		}
	}
	if got := Indented([]byte(`{"a":1}`)); got != "{\n  \"a\": 1\n}" {
		t.Errorf("a small value became %q", got)
	}
}
