package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// The bounds of a refusal. Lengths are in characters.
const (
	maxComplaints = 20
	maxQuote      = 100
	maxPointer    = 500
	maxMessage    = 1000
)

var english = message.NewPrinter(language.English)

func invalidArguments(found []fault.Field) *fault.Error {
	sentences := make([]string, len(found))
	for i, complaint := range found {
		sentences[i] = strings.TrimPrefix(complaint.Pointer+": "+complaint.Message, ": ")
	}
	return &fault.Error{
		Code: fault.InvalidArguments, Fields: found,
		Message: msg.SchemaNotMet(strings.Join(sentences, "; ")),
	}
}

// complaints words the first causes of a validation error, in the order of their pointers.
func complaints(err error) (found []fault.Field) {
	for _, cause := range causes(err) {
		found = append(found, describe(cause)...)
	}
	slices.SortStableFunc(found, func(a, b fault.Field) int { return strings.Compare(a.Pointer, b.Pointer) })
	found = slices.CompactFunc(found, func(a, b fault.Field) bool {
		return a.Pointer == b.Pointer && a.Message == b.Message
	})
	return found[:min(len(found), maxComplaints)]
}

// causes returns the first errors in a validation error that are about one value.
func causes(err error) []*jsonschema.ValidationError {
	invalid, _ := errors.AsType[*jsonschema.ValidationError](err)
	return appendCauses(nil, invalid)
}

func appendCauses(found []*jsonschema.ValidationError, e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if e == nil || len(found) >= maxComplaints {
		return found
	}
	before := len(found)
	switch e.ErrorKind.(type) {
	case *kind.PropertyNames, *kind.Contains, *kind.MinContains:
		// Their causes are about a name, or about items that were free to differ.
	default:
		for _, cause := range e.Causes {
			found = appendCauses(found, cause)
		}
	}
	if len(found) > before || e.ErrorKind == nil {
		return found
	}
	leaf := *e
	leaf.InstanceLocation, leaf.Causes = slices.Clone(e.InstanceLocation), nil
	return append(found, &leaf)
}

// describe words one cause, pointing at each missing or extra property itself.
func describe(e *jsonschema.ValidationError) (found []fault.Field) {
	var names []string
	var text string
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		names, text = k.Missing, "is required"
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
		names, text = k.Properties, "is not a parameter of this tool"
	case *kind.FalseSchema:
		text = "is not a parameter of this tool"
	case *kind.PropertyNames:
		names, text = []string{k.Property}, "is not an allowed name"
	case *kind.Pattern:
		text = (&kind.Pattern{Got: truncate(k.Got, maxQuote), Want: k.Want}).LocalizedString(english)
	case *kind.Format:
		short := kind.Format{Got: k.Got, Want: k.Want, Err: errors.New(truncate(k.Err.Error(), 2*maxQuote))}
		if got, isText := k.Got.(string); isText {
			short.Got = truncate(got, maxQuote)
		}
		text = short.LocalizedString(english)
	case *kind.MinContains:
		text = fmt.Sprintf("has %d items that fit `contains`, and needs at least %d", len(k.Got), k.Want)
	case *kind.MaxContains:
		text = fmt.Sprintf("has %d items that fit `contains`, and may have at most %d", len(k.Got), k.Want)
	default:
		text = k.LocalizedString(english)
	}
	text = truncate(text, maxMessage)
	field := fault.Field{Pointer: pointerTo(e.InstanceLocation), Message: text, Hint: new(hint(e.ErrorKind, text))}
	if len(names) == 0 {
		return []fault.Field{field}
	}
	for _, name := range names[:min(len(names), maxComplaints)] {
		field.Pointer = pointerTo(append(slices.Clone(e.InstanceLocation), name))
		found = append(found, field)
	}
	return found
}

func pointerTo(path []string) string {
	var at jsontext.Pointer
	for _, token := range path {
		at = at.AppendToken(truncate(token, maxQuote))
	}
	return truncate(string(at), maxPointer)
}

func truncate(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// hint words a complaint for someone who is filling in a form. A rare one quotes text, the validator's own words.
func hint(complaint jsonschema.ErrorKind, text string) msg.Message {
	switch k := complaint.(type) {
	case *kind.Required:
		return msg.CannotBeEmpty
	case *kind.AdditionalProperties, *kind.FalseSchema, *kind.PropertyNames:
		return msg.NotAllowedHere
	case *kind.MinLength:
		if k.Got == 0 {
			return msg.CannotBeEmpty
		}
		return msg.TooShort(k.Want, k.Got)
	case *kind.MaxLength:
		return msg.TooLong(k.Want, k.Got)
	case *kind.Minimum:
		return msg.TooSmall(decimal(k.Want))
	case *kind.Maximum:
		return msg.TooBig(decimal(k.Want))
	case *kind.ExclusiveMinimum:
		return msg.NotAbove(decimal(k.Want))
	case *kind.ExclusiveMaximum:
		return msg.NotBelow(decimal(k.Want))
	case *kind.MultipleOf:
		return msg.NotMultiple(decimal(k.Want))
	case *kind.MinItems:
		return msg.TooFewItems(k.Want, k.Got)
	case *kind.MaxItems:
		return msg.TooManyItems(k.Want, k.Got)
	case *kind.UniqueItems:
		return msg.ItemsRepeat
	case *kind.Enum:
		return msg.NotOneOf(truncate(expr.Format(k.Want), maxMessage))
	case *kind.Type:
		return msg.WrongType(strings.Join(k.Want, " / "))
	case *kind.Format:
		return msg.WrongFormat(k.Want)
	case *kind.Pattern:
		return msg.WrongPattern(truncate(k.Want, maxMessage))
	default:
		return msg.DoesNotFitSchema(text)
	}
}

// decimal writes a schema's number exactly, and as it could be typed.
func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec() // It came from JSON, so its digits end.
	return truncate(number.FloatString(digits), maxQuote)
}
