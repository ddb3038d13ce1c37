// Package jsondata reads and writes JSON without changing what it says. What
// callers send is held to a strict form; what targets reply is taken as it
// comes, with large integers kept exact.
package jsondata

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// The limits on a caller's JSON.
const (
	MaxSize  = 1 << 20
	MaxDepth = 32
)

// ErrTooLarge refuses more than MaxSize bytes.
var ErrTooLarge = fault.New(fault.TooLarge, msg.JSONTooLarge)

// TrimBOM removes the byte order mark that some editors and servers put first.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\xEF\xBB\xBF")) }

// Check accepts one JSON value that every reader would understand alike: no
// duplicate key, bad UTF-8 or NUL, and no number that RFC 8785 would change.
func Check(data []byte) error {
	if len(data) > MaxSize {
		return ErrTooLarge
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return malformed(err)
		}
		if err := checkToken(decoder, token); err != nil {
			return err
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return fault.New(fault.InvalidRequest, msg.JSONTrailing)
	}
	return nil
}

func checkToken(decoder *jsontext.Decoder, token jsontext.Token) error {
	switch {
	case decoder.StackDepth() > MaxDepth:
		return fault.New(fault.TooLarge, msg.JSONTooDeep(MaxDepth))
	case token.Kind() == '"' && strings.ContainsRune(token.String(), 0):
		return fault.New(fault.InvalidRequest, msg.JSONHasNUL(string(decoder.StackPointer())))
	case token.Kind() == '0' && !FitsFloat64(token.String()):
		return fault.New(fault.InvalidRequest, msg.JSONInexact(token.String(), string(decoder.StackPointer())))
	}
	return nil
}

func malformed(err error) error {
	if errors.Is(err, io.EOF) {
		return fault.New(fault.InvalidRequest, msg.JSONMissing)
	}
	message := msg.JSONMalformed(strings.TrimPrefix(err.Error(), "jsontext: "))
	return &fault.Error{Code: fault.InvalidRequest, Message: message, Cause: err}
}

// FitsFloat64 reports whether the shortest spelling of the nearest
// float64, which RFC 8785 writes, has the same value as literal.
func FitsFloat64(literal string) bool {
	nearest, err := strconv.ParseFloat(literal, 64)
	return err == nil && significantDigits(literal) == significantDigits(strconv.FormatFloat(nearest, 'e', -1, 64))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

// Canonical checks data and returns its RFC 8785 form.
func Canonical(data []byte) (jsontext.Value, error) {
	if err := Check(data); err != nil {
		return nil, err
	}
	value := jsontext.Value(bytes.Clone(data))
	if err := value.Canonicalize(); err != nil {
		return nil, malformed(err)
	}
	return value, nil
}

// CheckTyped is Check for what a person typed. For a syntax error it names the line, and not the parser's complaint.
func CheckTyped(text string) error {
	err := Check([]byte(text))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n")
		return fault.New(fault.InvalidRequest, msg.NotJSON(line))
	}
	return err
}
