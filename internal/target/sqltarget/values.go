package sqltarget

import (
	"database/sql/driver"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/jsondata"
)

// timeLayouts has ISO 8601 for each type that lib/pq parses.
var timeLayouts = map[string]string{
	"DATE": time.DateOnly, "TIME": "15:04:05.999999", "TIMETZ": "15:04:05.999999Z07:00",
	"TIMESTAMP": "2006-01-02T15:04:05.999999", "TIMESTAMPTZ": time.RFC3339Nano,
}

// toJSON turns a column's value into JSON data. Types that JSON lacks stay text, and so does a numeric, for its zeros.
func toJSON(value driver.Value, t valueType) any {
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(v, 'g', -1, 64))
		}
	case time.Time:
		return formatTime(v, t.name)
	case []byte:
		if t.name == "BYTEA" {
			return `\x` + hex.EncodeToString(v)
		}
		return textToJSON(string(v), t)
	}
	return value
}

func formatTime(t time.Time, typeName string) string {
	if typeName == "TIMESTAMPTZ" {
		t = t.UTC()
	}
	text := t.Format(timeLayouts[typeName])
	if isTimeOfDay := typeName == "TIME" || typeName == "TIMETZ"; isTimeOfDay && t.Day() == 2 {
		return "24" + text[2:] // lib/pq reads 24:00 as the next day.
	}
	return text
}

// textToJSON takes a value that lib/pq has left as PostgreSQL's text, such as an array or one of its elements.
func textToJSON(text string, t valueType) any {
	if t.element != nil && strings.HasPrefix(text, "{") { // Else it starts with bounds, which a list would lose.
		return arrayToJSON(text, *t.element)
	}
	switch t.name {
	case "BOOL":
		return text == "t"
	case "INT2", "INT4", "INT8", "FLOAT4", "FLOAT8", "JSON", "JSONB":
		if data, err := jsondata.Decode([]byte(text)); err == nil {
			return data
		}
	case "DATE", "TIMESTAMP", "TIMESTAMPTZ":
		if parsed, err := pq.ParseTimestamp(nil, text); err == nil {
			return formatTime(parsed, t.name)
		}
	}
	return text
}

var (
	// arrayToken matches a quoted element, a brace or a bare element.
	arrayToken       = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|[{}]|[^,{}"]+`)
	elementUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// arrayToJSON gives a list for each dimension. lib/pq reads only arrays that have one.
func arrayToJSON(text string, element valueType) any {
	open := [][]any{{}} // The lists that have not ended yet, within one that receives the outermost.
	add := func(value any) { open[len(open)-1] = append(open[len(open)-1], value) }
	for _, token := range arrayToken.FindAllString(text, -1) {
		switch {
		case token == "{":
			open = append(open, []any{})
		case token == "}" && len(open) > 1:
			ended := open[len(open)-1]
			open = open[:len(open)-1]
			add(ended)
		case token == "NULL":
			add(nil)
		case token[0] == '"':
			add(textToJSON(elementUnescaper.Replace(token[1:len(token)-1]), element))
		default:
			add(textToJSON(token, element))
		}
	}
	if len(open[0]) != 1 {
		return text
	}
	return open[0][0]
}
