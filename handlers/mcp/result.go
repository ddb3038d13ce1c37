package mcp

import (
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/mcpwire"
)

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
	r.Content = append(r.Content, encode(block{Type: "text", Text: &text}))
}

// addNote adds words that the model must get. Some clients show it only the structured content, if there is any.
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

// fittedTo returns r as a client of that revision can read it. version is ours.
func (r result) fittedTo(revision, version string) result {
	if revision == mcpwire.StatelessRevision {
		meta := map[string]any{sdk.MetaKeyServerInfo: mcpwire.ServerInfo(version)}
		maps.Copy(meta, r.Meta)
		r.Type, r.Meta = "complete", meta
	} else if r.Structured != nil {
		r.Structured = asObject(r.Structured) // Older revisions allow nothing else.
	}
	return r
}

// response is the JSON-RPC message that carries a result.
type response struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  result         `json:"result"`
}
