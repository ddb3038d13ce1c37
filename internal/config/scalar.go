package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
)

func (d *decoder) decodeScalar(node *yaml.Node, into reflect.Value, at location) error {
	if node.Kind != yaml.ScalarNode {
		return errors.New("expected a single value; put it in quotes if it starts with [ or {")
	}
	if isNull(node) {
		return errors.New("has no value; give one, or remove the key")
	}
	text, err := d.interpolate(node.Value, at)
	if err != nil {
		return err
	}
	value, err := parseAs(into.Interface(), text)
	if err != nil {
		return err
	}
	into.Set(reflect.ValueOf(value))
	switch {
	case into.CanInt() && into.Int() < 0, into.CanFloat() && into.Float() < 0:
		return errors.New("cannot be negative")
	case into.CanInt() && into.Int() == 0 && !at.zero:
		return errors.New("must be more than zero")
	}
	return nil
}

func parseAs(kind any, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch kind.(type) {
	case Expr:
		if trimmed == "" {
			return nil, errors.New("is empty; give an expression, or remove the key")
		}
		return Expr(trimmed), nil
	case time.Duration:
		return human.ParseDuration(trimmed)
	case Size:
		return parseSize(trimmed)
	case Amount:
		return human.ParseAmount(strings.ReplaceAll(trimmed, "_", ""))
	case []string:
		return strings.Fields(text), nil
	case bool:
		return parseBool(trimmed)
	case int:
		n, err := strconv.ParseInt(strings.ReplaceAll(trimmed, "_", ""), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number of at most 2147483647", text)
		}
		return int(n), nil
	case float64:
		f, err := strconv.ParseFloat(trimmed, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return nil, fmt.Errorf("%q is not a number such as 0.2", text)
		}
		return f, nil
	default:
		return trimmed, nil
	}
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

var (
	sizePattern = regexp.MustCompile(`^(\d{1,10}) ?([a-z]*)$`)
	sizeUnits   = map[string]int64{"": 1, "b": 1, "kb": 1e3, "kib": 1 << 10, "mb": 1e6, "mib": 1 << 20}
)

func parseSize(text string) (Size, error) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil || sizeUnits[match[2]] == 0 {
		return 0, fmt.Errorf("%q is not a size such as 65536, 64KiB or 1MiB", text)
	}
	count, err := strconv.ParseInt(match[1], 10, 64)
	return Size(count * sizeUnits[match[2]]), err
}

var leadingZero = regexp.MustCompile(`^[-+]?0\d`)

// scalarData reads a scalar as JSON would have it. A date stays text.
func scalarData(node *yaml.Node) (any, error) {
	switch node.Tag {
	case "!!null":
		return nil, nil
	case "!!bool":
		return parseBool(node.Value)
	case "!!int", "!!float":
		if leadingZero.MatchString(node.Value) {
			return nil, fmt.Errorf("%s could be text, decimal or octal; put it in quotes, or drop the leading zero",
				node.Value)
		}
		if n, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
			return n, nil
		}
		return numberData(node.Value)
	default:
		return node.Value, nil
	}
}

// numberData reads a number that is no int64, and keeps all its digits.
func numberData(text string) (any, error) {
	text = strings.ReplaceAll(text, "_", "")
	if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return n, nil
	}
	nearest, err := parseAs(0.0, text)
	if err != nil || jsondata.FitsFloat64(strings.TrimPrefix(text, "+")) {
		return nearest, err
	}
	if !jsontext.Value(text).IsValid() {
		return nil, fmt.Errorf(
			"%s has many digits; write it as JSON would, with a digit on each side of any point and no plus sign", text)
	}
	return jsondata.LongNumber(text), nil
}

var reference = regexp.MustCompile(`\$?\$\{([^}]*)\}`)

// variableName matches the names that an error may quote. Unlike random secrets, variables are usually in one case.
var variableName = regexp.MustCompile(`^([A-Z_][A-Z0-9_]*|[a-z_]+)$`)

// interpolate replaces ${NAME} and ${file:PATH}. "$${" gives a literal "${".
func (d *decoder) interpolate(text string, at location) (string, error) {
	if at.literal {
		return text, nil
	}
	var failure error
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		value, err := d.resolveVariable(match[2 : len(match)-1])
		failure = cmp.Or(failure, err)
		d.file.interpolated[at.key] = append(d.file.interpolated[at.key], value)
		return value
	})
	return text, failure
}

func (d *decoder) resolveVariable(name string) (string, error) {
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		path = d.file.Path(strings.TrimSpace(path))
		d.file.sources = append(d.file.sources, RealPath(path))
		content, err := os.ReadFile(path)
		return strings.TrimSpace(string(human.Normalize(content))), err
	}
	// An empty variable is refused too: an empty database_url would quietly
	// start a private database, and an empty token would only fail later.
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value, nil
	}
	if !variableName.MatchString(name) { // It may be part of a password, or a default such as ${URL:-postgres://…}.
		return "", errors.New("holds a ${…} that names no environment variable that is set; defaults are not supported, and $${ gives a literal ${")
	}
	return "", fmt.Errorf("the environment variable %s is not set", name)
}
