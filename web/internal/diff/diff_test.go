package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/web/internal/diff"
)

func TestValuesNamesEachChangeByItsPath(t *testing.T) {
	for _, tc := range []struct {
		before, after, want string
		limit, unchanged    int
	}{
		{`{"issue":{"a":1,"b":2}}`, `{"issue":{"a":1,"b":3}}`, `issue.b 2>3`, 9, 1},
		{`{"a.b":1,"c":1}`, `{"a.b":"1","d":1}`, `["a.b"] 1>"1"; c 1>; d >1`, 9, 0},
		{`{"tags":["a","b","c"]}`, `{"tags":["x","a","b","c"]}`, `tags[0] >"x"`, 9, 3},
		{`[{"n":1},{"n":2}]`, `[{"n":1},{"n":5}]`, `[1].n 2>5`, 9, 1},
		{`[{"n":1},{"n":2}]`, `[{"n":5}]`, `[0] {"n":1}>; [1] {"n":2}>; [0] >{"n":5}`, 9, 0},
		{`[{"id":7,"p":1},{"id":8,"p":1}]`, `[{"id":8,"p":2},{"id":9,"p":1}]`, `[id=7] {"id":7,"p":1}>; [id=8].p 1>2; [id=9] >{"id":9,"p":1}`, 9, 1},
		{`{"a":{"x":1,"y":1},"b":1}`, `{"a":{"x":2,"y":2},"b":2}`, `a {"x":1,"y":1}>{"x":2,"y":2}; b 1>2`, 2, 0},
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, ` {"a":1,"b":2}>{"b":2,"a":1}`, 9, 0},
		{`null`, `{"a":1}`, ` null>{"a":1}`, 9, 0},
		{`[1]`, `[1]`, ``, 9, 0},
	} {
		fields, unchanged := diff.Values([]byte(tc.before), []byte(tc.after), tc.limit)
		var got []string
		for _, f := range fields {
			got = append(got, fmt.Sprintf("%s %s>%s", f.Path, []byte(f.Before), []byte(f.After)))
		}
		if strings.Join(got, "; ") != tc.want || unchanged != tc.unchanged {
			t.Errorf("%s to %s gave %q and %d unchanged, want %q and %d", tc.before, tc.after, got, unchanged, tc.want, tc.unchanged)
		}
	}
}

func TestLinesFoldsWhatIsFarFromAChange(t *testing.T) {
	got := diff.Lines("1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6\n")
	want := []diff.Block{{diff.Folded, "1\n2\n", 2}, {diff.Kept, "3\n4\n", 2}, {diff.Removed, "5\n", 1}, {diff.Added, "five\n", 1}, {diff.Kept, "6\n", 1}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestBlocksAddUpToBothTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (text string) {
		for range random.IntN(400) {
			text += []string{"a\n", "b\n", "\n", "c"}[random.IntN(4)]
		}
		return text
	}
	for range 100 {
		before, after, was, is := text(), text(), "", ""
		for _, block := range diff.Lines(before, after) {
			if block.Kind != diff.Added {
				was += block.Text
			}
			if block.Kind != diff.Removed {
				is += block.Text
			}
		}
		if was != before || is != after {
			t.Fatalf("%q to %q gave %q to %q", before, after, was, is)
		}
	}
}

func TestSameEndsSplitsNoCharacter(t *testing.T) {
	for _, tc := range [][3]string{
		{"Order 100 laptops", "Order 200 laptops", "1"}, {"长读长", "长词长", "读"}, {"aa", "aaa", ""},
		{"a 🧑\u200d💻 b", "a 🧑\u200d🔧 b", " 🧑\u200d💻"}, {"cafe!", "cafe\u0301!", "e"},
	} {
		if head, tail := diff.SameEnds(tc[0], tc[1]); tc[0][head:len(tc[0])-tail] != tc[2] {
			t.Errorf("%q and %q differ in %q, want %q", tc[0], tc[1], tc[0][head:len(tc[0])-tail], tc[2])
		}
	}
}
