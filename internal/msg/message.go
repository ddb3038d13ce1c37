// Package msg holds what the core tells people, as an ID with arguments, so that
// a message can be stored once and worded later in the reader's language.
//
// Each message is defined once, with its English, in this package. Package i18n has the other languages.
package msg

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Message is a sentence, or a part of one. The zero Message says nothing.
type Message struct {
	ID string `json:"id"`
	// Args are strings, ints and Messages.
	Args []any `json:"args,omitempty"`
}

// sentencesID is the ID of a message whose arguments are sentences, in order.
const sentencesID = "sentences"

// english has the fmt format of each ID.
var english = map[string]string{}

// Verbatim is text that has no translation, such as a tool author's message.
var Verbatim = define1[string]("verbatim", "%s")

func (m Message) IsZero() bool { return m.ID == "" }

// IsVerbatim reports whether m is only text that has no translation.
func (m Message) IsVerbatim() bool { return m.ID == Verbatim("").ID }

// Then returns m followed by another sentence. Either may be zero.
func (m Message) Then(next Message) Message {
	switch {
	case m.IsZero():
		return next
	case next.IsZero():
		return m
	default:
		return Message{ID: sentencesID, Args: slices.Concat(m.sentences(), next.sentences())}
	}
}

func (m Message) sentences() []any {
	if m.ID == sentencesID {
		return m.Args
	}
	return []any{m}
}

// String words the message in English.
func (m Message) String() string {
	return m.Word(fmt.Sprintf, func(sentences ...string) string { return strings.Join(sentences, " ") })
}

// Word words the message in any language.
// translate fills in the counterpart of an English format, and join joins sentences.
func (m Message) Word(translate func(format string, args ...any) string, join func(sentences ...string) string) string {
	if m.IsZero() {
		return ""
	}
	var sentences []string
	args := slices.Clone(m.Args)
	for i, arg := range args {
		if part, isMessage := arg.(Message); isMessage {
			text := part.Word(translate, join)
			args[i] = text
			sentences = append(sentences, text)
		}
	}
	if m.ID == sentencesID {
		return join(sentences...)
	}
	return translate(english[m.ID], args...)
}

// Formats lists the English of every message, for translators.
func Formats() []string { return slices.Sorted(maps.Values(english)) }

// IsKnown reports whether this binary defines every ID in m. A newer release may have stored others.
func (m Message) IsKnown() bool {
	if _, defined := english[m.ID]; !defined && m.ID != sentencesID {
		return false
	}
	return !slices.ContainsFunc(m.Args, func(arg any) bool {
		part, isMessage := arg.(Message)
		return isMessage && !part.IsKnown()
	})
}

// argument lists the types that survive a round trip through JSON. See decodeArgument.
type argument interface{ string | int | Message }

func define(id, format string) Message {
	if _, taken := english[id]; taken {
		panic("two messages have the ID " + id)
	}
	english[id] = format
	return Message{ID: id}
}

// define1, define2 and define3 return constructors, so that the compiler checks the arguments of each use.

func define1[A argument](id, format string) func(A) Message {
	define(id, format)
	return func(a A) Message { return Message{ID: id, Args: []any{a}} }
}

func define2[A, B argument](id, format string) func(A, B) Message {
	define(id, format)
	return func(a A, b B) Message { return Message{ID: id, Args: []any{a, b}} }
}

func define3[A, B, C argument](id, format string) func(A, B, C) Message {
	define(id, format)
	return func(a A, b B, c C) Message { return Message{ID: id, Args: []any{a, b, c}} }
}

// Encode returns m as JSON, or nil for the zero Message. Invalid UTF-8 is replaced.
func (m Message) Encode() []byte {
	if m.IsZero() {
		return nil
	}
	encoded, _ := json.Marshal(m, jsontext.AllowInvalidUTF8(true)) // Every kind of argument can be encoded.
	return encoded
}

// UnmarshalJSON gives each argument the type that it had before it was encoded.
func (m *Message) UnmarshalJSON(data []byte) error {
	var stored struct {
		ID   string           `json:"id"`
		Args []jsontext.Value `json:"args"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*m = Message{ID: stored.ID}
	for _, raw := range stored.Args {
		arg, err := decodeArgument(raw)
		if err != nil {
			return err
		}
		m.Args = append(m.Args, arg)
	}
	return nil
}

func decodeArgument(raw jsontext.Value) (any, error) {
	switch raw.Kind() {
	case '{':
		return decodeAs[Message](raw)
	case '0':
		return decodeAs[int](raw)
	default:
		return decodeAs[string](raw)
	}
}

func decodeAs[T argument](raw jsontext.Value) (value T, err error) {
	err = json.Unmarshal(raw, &value)
	return value, err
}
