package jsondata

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// LongNumber is a JSON number with more digits than an int64, a uint64 or a float64 keeps.
type LongNumber string

// MarshalJSON writes the digits as they came.
func (n LongNumber) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// lenient takes replies as most readers do: the last duplicate key wins, and
// bad UTF-8 becomes U+FFFD.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode reads JSON into maps, slices and scalars. No digit is lost: a number becomes an int64 or
// a uint64, a float64 whose shortest spelling has the same value, or else a LongNumber.
func Decode(data []byte) (any, error) { return decode(data, math.MaxInt, math.MaxInt) }

// MaxReplyDepth is how deep a reply's JSON may be nested. It leaves the encoder,
// which stops at 10,000 levels, ample room to store any part of it in a record.
const MaxReplyDepth = 100

// LimitError says which limit a reply's JSON is over.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// DecodeReply is Decode with limits on depth and on the number of values, each
// of which takes far more memory than its text. Past either, it gives a LimitError.
func DecodeReply(data []byte, maxValues int) (any, error) {
	return decode(data, MaxReplyDepth, maxValues)
}

// HasLoneSurrogate reports whether JSON that Decode takes, in valid UTF-8, has
// an escape that is half a character. Decode turns that into U+FFFD.
func HasLoneSurrogate(data []byte) bool {
	return bytes.Contains(data, []byte(`\u`)) &&
		!jsontext.Value(TrimBOM(data)).IsValid(jsontext.AllowDuplicateNames(true))
}

type limitedDecoder struct {
	*jsontext.Decoder
	maxDepth, maxValues, values int
}

func decode(data []byte, maxDepth, maxValues int) (any, error) {
	data = TrimBOM(data)
	decoder := &limitedDecoder{jsontext.NewDecoder(bytes.NewBuffer(data), lenient), maxDepth, maxValues, 0}
	value, err := decodeValue(decoder)
	if err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return nil, errors.New("text follows the JSON value")
	}
	return value, err
}

func decodeValue(decoder *limitedDecoder) (any, error) {
	token, err := decoder.ReadToken()
	decoder.values++
	switch {
	case err != nil:
		return nil, err
	case decoder.StackDepth() > decoder.maxDepth:
		return nil, LimitError(fmt.Sprintf("the reply's JSON is nested more than %d levels deep", decoder.maxDepth))
	case decoder.values > decoder.maxValues:
		return nil, LimitError(fmt.Sprintf("the reply's JSON has more than %d values", decoder.maxValues))
	}
	switch token.Kind() {
	case '{':
		return decodeObject(decoder)
	case '[':
		return decodeArray(decoder)
	case '"':
		return token.String(), nil
	case '0':
		return decodeNumber(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

func decodeObject(decoder *limitedDecoder) (any, error) {
	object := map[string]any{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		object[name], err = decodeValue(decoder)
		if err != nil {
			return nil, err
		}
	}
	_, err := decoder.ReadToken()
	return object, err
}

func decodeArray(decoder *limitedDecoder) (any, error) {
	array := []any{}
	for decoder.PeekKind() != ']' {
		element, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := decoder.ReadToken()
	return array, err
}

func decodeNumber(literal string) any {
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(literal, 10, 64); err == nil {
		return n
	}
	f, err := strconv.ParseFloat(literal, 64)
	switch {
	case err != nil || !strings.ContainsAny(literal, ".eE") || !isShort(literal) && !FitsFloat64(literal):
		return LongNumber(literal)
	case f == math.Trunc(f) && math.Abs(f) <= 1<<53:
		return int64(f)
	default:
		return f
	}
}

// isShort spares most numbers a closer look: a float64 keeps any 15 digits.
func isShort(literal string) bool { return len(literal) <= 15 && !strings.ContainsAny(literal, "eE") }

// Encode writes value as compact JSON with sorted keys, so that equal values
// give equal bytes.
func Encode(value any) (jsontext.Value, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// MapStrings returns a copy of a decoded value with fn applied to every key and string.
func MapStrings(value any, fn func(string) string) any {
	switch v := value.(type) {
	case string:
		return fn(v)
	case []any:
		mapped := make([]any, len(v))
		for i, element := range v {
			mapped[i] = MapStrings(element, fn)
		}
		return mapped
	case map[string]any:
		mapped := make(map[string]any, len(v))
		for key, element := range v {
			mapped[fn(key)] = MapStrings(element, fn)
		}
		return mapped
	default:
		return value
	}
}

// Text returns a string's content, and any other value but null as it is spelled.
func Text(value jsontext.Value) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// Strings returns the strings in a JSON value, members' names too, in order. It stops where the JSON is malformed.
func Strings(value jsontext.Value) (texts []string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return texts
		}
		if token.Kind() == '"' {
			texts = append(texts, token.String())
		}
	}
}
