package origins

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Finder looks for several values in one pass over JSON, without decoding it. It is safe for concurrent use.
type Finder struct {
	spellings []spelling
	// byEnd has a bit for each spelling, under the hash of its last four bytes.
	byEnd [1 << hashBits]uint64
}

const hashBits = 12

// spelling is one way in which JSON can hold the value with that index.
type spelling struct {
	text  []byte
	value int
}

// Encoders differ in whether they escape these.
var (
	htmlSafe      = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`)
	slashEscaping = strings.NewReplacer("/", `\/`)
)

// NewFinder takes the values that ValuesIn gave.
func NewFinder(values []Value) *Finder {
	f := &Finder{}
	for i, value := range values {
		quoted, _ := jsontext.AppendQuote(nil, value.Text) // Bad UTF-8 is replaced.
		plain := string(quoted[1 : len(quoted)-1])
		all := []string{plain, htmlSafe.Replace(plain), slashEscaping.Replace(plain)}
		for _, text := range slices.Compact(slices.Sorted(slices.Values(all))) {
			f.byEnd[hashOf([]byte(text[len(text)-4:]))] |= 1 << len(f.spellings)
			f.spellings = append(f.spellings, spelling{[]byte(text), i})
		}
	}
	return f
}

// hashOf is Fibonacci hashing of four bytes.
func hashOf(four []byte) uint32 {
	return binary.LittleEndian.Uint32(four) * 0x9E3779B1 >> (32 - hashBits)
}

// In returns the indexes of the values that the JSON holds as whole words.
func (f *Finder) In(json []byte) (found []int) {
	wanted := ^uint64(0)
	for end := 4; end <= len(json); end++ {
		for likely := f.byEnd[hashOf(json[end-4:end])] & wanted; likely != 0; likely &= likely - 1 {
			i := bits.TrailingZeros64(likely)
			before, isThere := bytes.CutSuffix(json[:end], f.spellings[i].text)
			if isThere && !endsInWord(before) && !startsInWord(json[end:]) {
				found = append(found, f.spellings[i].value)
				wanted &^= 1 << i
			}
		}
	}
	return found
}

// joiners are part of a word when they stand inside one, so that bob@example.com is not in jim.bob@example.com.
const joiners = ".-_+"

func startsInWord(after []byte) bool {
	if len(after) > 0 && strings.IndexByte(joiners, after[0]) >= 0 {
		after = after[1:]
	}
	return len(after) > 0 && isAlphanumeric(after[0])
}

func endsInWord(before []byte) bool {
	if n := len(before); n > 0 && strings.IndexByte(joiners, before[n-1]) >= 0 {
		before = before[:n-1]
	}
	n := len(before)
	isEscape := n >= 2 && before[n-2] == '\\' || n >= 6 && string(before[n-6:n-4]) == `\u`
	return n > 0 && isAlphanumeric(before[n-1]) && !isEscape
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
