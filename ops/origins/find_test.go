package origins_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/ops/origins"
)

func find(reply string, texts ...string) []int {
	var values []origins.Value
	for _, text := range texts {
		values = append(values, origins.Value{Text: text})
	}
	found := origins.NewFinder(values).In([]byte(reply))
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func TestFinderFindsWholeWordsHoweverJSONSpellsThem(t *testing.T) {
	const mail, link = "bob@example.com", "https://a.example/?x=1&y=2"
	for _, c := range []struct {
		value, reply string
		want         bool
	}{
		{mail, `"bob@example.com"`, true},
		{mail, `"Write to bob@example.com."`, true},
		{mail, `"To:\nbob@example.com\n"`, true},
		{mail, `"\u003cbob@example.com\u003e"`, true},
		{mail, `"请写给bob@example.com。"`, true},
		{mail, "\"\xffbob@example.com\xe5\xb7", true},
		{mail, `"jim.bob@example.com"`, false},
		{mail, `"jimbob@example.com"`, false},
		{mail, `"bob@example.com.evil.example"`, false},
		{mail, `"bob@example.co`, false},
		{link, `"https://a.example/?x=1&y=2"`, true},
		{link, `"https://a.example/?x=1\u0026y=2"`, true},
		{link, `"https:\/\/a.example\/?x=1&y=2"`, true},
		{link, `"https://a.example/?x=1&y=22"`, false},
		{"84000", `84000`, true},
		{"84000", `{"a":184000,"b":84000.5}`, false},
		{`say "yes"`, `"They say \"yes\"."`, true},
		{"工资\xe8", "\"工资\ufffd\"", true},
		{"84000", ``, false},
	} {
		if got := find(c.reply, c.value) != nil; got != c.want {
			t.Errorf("%q is in %q: %t", c.value, c.reply, got)
		}
	}
}

func TestFinderHasRoomForEverySpellingOfTheMostValues(t *testing.T) {
	var links []string
	for i := range origins.MaxValues {
		links = append(links, fmt.Sprintf("https://a.example/%d?x&same", i))
	}
	for i, link := range links {
		for _, reply := range encodings(link) {
			if got := find(reply, links...); !slices.Equal(got, []int{i}) {
				t.Errorf("%s has the values %v, want %d", reply, got, i)
			}
		}
	}
}

// encodings returns a text as three kinds of JSON encoder write it.
func encodings(text string) []string {
	plain, _ := jsontext.AppendQuote(nil, text)
	htmlSafe, _ := json.Marshal(text)
	return []string{string(plain), string(htmlSafe), strings.ReplaceAll(string(plain), "/", `\/`)}
}

// isWholeWordIn is the slow and obvious search, in the decoded text.
func isWholeWordIn(text, value string) bool {
	for at := range len(text) {
		after, isThere := strings.CutPrefix(text[at:], value)
		if isThere && !endsInWord.MatchString(text[:at]) && !startsInWord.MatchString(after) {
			return true
		}
	}
	return false
}

var endsInWord, startsInWord = regexp.MustCompile(`[a-z0-9][-._+]?$`), regexp.MustCompile(`^[-._+]?[a-z0-9]`)

func TestFinderAgreesWithAnObviousSearch(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 1)), []rune("aab1 .-@/&\"\n政")
	hits := 0
	for range 2000 {
		text := make([]rune, 40)
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		var values []string
		var want []int
		for i := range origins.MaxValues {
			at := random.IntN(len(text) - 6)
			values = append(values, "a"+string(text[at:at+3+random.IntN(3)]))
			if isWholeWordIn(string(text), values[i]) {
				want = append(want, i)
			}
		}
		hits += len(want)
		for _, reply := range encodings(string(text)) {
			if got := find(reply, values...); !slices.Equal(got, want) {
				t.Fatalf("of %q, %s has %v, want %v", values, reply, got, want)
			}
		}
	}
	if hits < 1000 {
		t.Errorf("only %d values were there to find", hits)
	}
}
