package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var (
	// libraryFormats are those that the validator checks by itself.
	libraryFormats = strings.Fields(`date time date-time duration period email hostname ipv4 ipv6
		uri iri uri-reference iri-reference uri-template uuid json-pointer relative-json-pointer regex semver`)
	// hintFormats say how to show or store a value, and rule none out.
	hintFormats = strings.Fields(`float double binary password path file-path directory-path
		text textarea html markdown`)
	// addedFormats are common in OpenAPI descriptions.
	addedFormats = []*jsonschema.Format{
		integerFormat(32), integerFormat(64), textFormat("byte", checkBase64), textFormat("url", checkURL),
	}
	knownFormats = slices.Concat(libraryFormats, hintFormats, []string{"int32", "int64", "byte", "url"})
)

// IsKnownFormat reports whether a schema may name this format without a warning.
func IsKnownFormat(name string) bool { return slices.Contains(knownFormats, name) }

func textFormat(name string, check func(string) error) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		if text, isText := value.(string); isText {
			return check(text)
		}
		return nil
	}}
}

// integerFormat is the range of a signed integer of that many bits.
func integerFormat(bits uint) *jsonschema.Format {
	end := new(big.Int).Lsh(big.NewInt(1), bits-1)
	least := new(big.Int).Neg(end)
	return &jsonschema.Format{Name: fmt.Sprintf("int%d", bits), Validate: func(value any) error {
		if typeOf(value) != numberType {
			return nil
		}
		n, ok := new(big.Rat).SetString(fmt.Sprint(value))
		if !ok || !n.IsInt() || n.Num().Cmp(least) < 0 || n.Num().Cmp(end) >= 0 {
			return errors.New("it is not a whole number in that range")
		}
		return nil
	}}
}

func checkBase64(text string) error {
	_, err := base64.StdEncoding.DecodeString(text)
	return err
}

func checkURL(text string) error {
	if address, err := url.Parse(text); err != nil || !address.IsAbs() {
		return errors.New("it is not an absolute URL")
	}
	return nil
}

const (
	// maxMatchTime is for all the backtracking matches of one validation together.
	maxMatchTime = time.Second
	// maxRegexValue bounds, in bytes, a parameter that is itself a regular expression.
	maxRegexValue = 4096
)

// patterns compiles the regular expressions of one validator, and holds the time that they have left.
type patterns struct{ timeLeft time.Duration }

// compile prefers Go's engine, which takes linear time. Lookarounds and backreferences need one that backtracks.
func (p *patterns) compile(source string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(source); err == nil {
		return linear, nil
	}
	re, err := compileBacktracking(source)
	if err != nil {
		return nil, err
	}
	return backtracking{re, p}, nil
}

// compileBacktracking tries JavaScript's syntax, which JSON Schema prescribes, and then Python's and Go's.
func compileBacktracking(source string) (*regexp2.Regexp, error) {
	if re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode); err == nil {
		return re, nil
	}
	return regexp2.Compile(source, regexp2.RE2)
}

type backtracking struct {
	*regexp2.Regexp
	budget *patterns
}

// MatchString stops the whole validation if it cannot reach an answer.
func (b backtracking) MatchString(text string) bool {
	began := time.Now()
	b.MatchTimeout = b.budget.timeLeft
	matched, err := b.Regexp.MatchString(text)
	b.budget.timeLeft -= time.Since(began)
	if err == nil && b.budget.timeLeft > 0 {
		return matched
	}
	stop := limitExceeded{message: fmt.Sprintf("%q takes too much work to match against the pattern %s",
		truncate(text, maxQuote), truncate(b.String(), maxMessage))}
	if !errors.Is(err, regexp2.ErrBacktrackingStackLimit) {
		stop.cause = ErrTimedOut
	}
	panic(stop)
}

// regexFormat checks `format: regex`. It avoids compiling, since a short expression can make a huge program.
var regexFormat = textFormat("regex", func(source string) error {
	if len(source) > maxRegexValue {
		return fmt.Errorf("it is longer than %d bytes", maxRegexValue)
	}
	_, err := syntax.Parse(source, syntax.Perl)
	problem, ok := errors.AsType[*syntax.Error](err)
	if ok && problem.Code != syntax.ErrLarge && problem.Code != syntax.ErrNestingDepth {
		_, err = compileBacktracking(source)
	}
	return err
})
