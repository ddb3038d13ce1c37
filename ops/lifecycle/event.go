package lifecycle

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/msg"
)

// event is an event before it joins the operation's chain.
type event struct {
	kind string
	// actor is the system if it is empty.
	actor    string
	message  msg.Message
	evidence Evidence
}

func (e event) then(sentence msg.Message) event {
	e.message = e.message.Then(sentence)
	return e
}

func (e event) as(kind string) event {
	e.kind = kind
	return e
}

// Evidence is the part of an event that people, agents or targets wrote. It is untrusted, and retention erases it.
type Evidence struct {
	// Comment is a person's words.
	Comment string `json:"comment,omitzero"`
	// Detail is a rule's message, or what went wrong.
	Detail string `json:"detail,omitzero"`
	// Reply is the start of what the target answered.
	Reply string `json:"reply,omitzero"`
}

// Encode returns the evidence as it is stored, or nil if there is none.
func (e Evidence) Encode() []byte {
	if e == (Evidence{}) {
		return nil
	}
	return Encode(e)
}

// Encode marshals our own stored types. Bad UTF-8, the one thing that could
// fail, is replaced: no stray byte may block the recording of a finished write.
func Encode(value any) []byte {
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return encoded
}
