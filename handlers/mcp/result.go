package mcp

import (
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/handlers/wire"
)

// statelessRevision is the first whose results state their type, and whose structured content need not be an object. Revisions sort as text.
const statelessRevision = "2026-07-28"

// result is the answer to a call of a tool. What a server gave stays in the bytes that were stored.
type result struct {
	Type       string           `json:"resultType,omitzero"`
	Meta       map[string]any   `json:"_meta,omitempty"`
	Content    []jsontext.Value `json:"content"`
	Structured jsontext.Value   `json:"structuredContent,omitzero"`
	IsError    bool             `json:"isError,omitzero"`
}

// encode is for our own values, and for JSON that has been checked, which cannot fail.
func encode(value any) jsontext.Value {
	encoded, _ := wire.Encode(value)
	return encoded
}

func (r *result) addText(text string) {
	r.Content = append(r.Content, encode(struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}{"text", text}))
}

// addNote adds words of ours that the model must get. Some clients show it only the structured content, if there is any.
func (r *result) addNote(note string) {
	r.addText(note)
	if r.Structured == nil {
		return
	}
	var members map[string]jsontext.Value
	_ = json.Unmarshal(asObject(r.Structured), &members) // It is an object.
	members["countersign"] = encode(note)
	r.Structured, _ = json.Marshal(members, json.Deterministic(true))
}

func asObject(value jsontext.Value) jsontext.Value {
	if value.Kind() == '{' {
		return value
	}
	return encode(map[string]jsontext.Value{"result": value})
}

// fittedTo returns r as a client of that revision can read it.
func (r result) fittedTo(revision string) result {
	if revision >= statelessRevision {
		r.Type = "complete"
	} else if r.Structured != nil {
		r.Structured = asObject(r.Structured)
	}
	return r
}

// envelope is one response of the SDK's.
type envelope struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// envelopes are the SDK's reply to an exchange.
type envelopes struct {
	messages []envelope
	isBatch  bool
}

func readEnvelopes(reply []byte) (e envelopes, err error) {
	if e.isBatch = jsontext.Value(reply).Kind() == '['; e.isBatch {
		err = json.Unmarshal(reply, &e.messages)
		return e, err
	}
	e.messages = make([]envelope, 1)
	err = json.Unmarshal(reply, &e.messages[0])
	return e, err
}

// filledWith returns the reply with each placeholder replaced by the result at its position.
func (e envelopes) filledWith(results []result) any {
	responses := make([]any, len(e.messages))
	for i, message := range e.messages {
		responses[i] = message.filledWith(results)
	}
	if e.isBatch {
		return responses
	}
	return responses[0]
}

func (e envelope) filledWith(results []result) any {
	var placeholder struct {
		Meta map[string]any `json:"_meta"`
	}
	_ = json.Unmarshal(e.Result, &placeholder) // Anything else stays as it is.
	position, isPlaceholder := placeholder.Meta[placeholderMeta].(float64)
	if !isPlaceholder {
		return e
	}
	answer := results[int(position)]
	delete(placeholder.Meta, placeholderMeta)
	maps.Copy(placeholder.Meta, answer.Meta) // The SDK may have added to it.
	answer.Meta = placeholder.Meta
	return struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Result  result         `json:"result"`
	}{e.Version, e.ID, answer}
}
