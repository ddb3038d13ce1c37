package mcp

import (
	"bytes"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/mcpwire"
)

// firstWithoutBatches is the revision of MCP that dropped batches.
const firstWithoutBatches = "2025-06-18"

// message is one JSON-RPC message from a client, as far as we read it.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  *params        `json:"params"`

	raw []byte
}

// params has the members of tools/call, of initialize and of a cancellation.
type params struct {
	Name       string         `json:"name"`
	Arguments  jsontext.Value `json:"arguments"`
	Meta       map[string]any `json:"_meta"`
	ClientInfo map[string]any `json:"clientInfo"`
	RequestID  jsontext.Value `json:"requestId"`
}

// decodeLeniently reads JSON as the SDK does. The strict checks of a call's arguments come later, and say more.
func decodeLeniently(data []byte, into any) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return json.UnmarshalDecode(decoder, into)
}

// readMessages reads one message or a batch. What cannot be read has no Params, and is left for the SDK to refuse.
func readMessages(body []byte) (messages []message, isBatch bool, _ error) {
	var raws []jsontext.Value
	isBatch = jsontext.Value(body).Kind() == '['
	if !isBatch {
		raws = append(raws, body)
	} else if decodeLeniently(body, &raws) != nil {
		return nil, true, nil
	}
	if len(raws) > mcpwire.MaxBatch {
		return nil, true, fault.Newf(fault.TooLarge, "A batch may hold %d messages.", mcpwire.MaxBatch)
	}
	for _, raw := range raws {
		m := message{raw: raw}
		if decodeLeniently(raw, &m) != nil {
			m.Params = nil
		}
		messages = append(messages, m)
	}
	return messages, isBatch, nil
}

func (m message) is(method string) bool { return m.Method == method && m.Params != nil }

// isValidCall reports whether m is a tools/call that agrees with the headers that it came with.
func (m message) isValidCall(header http.Header) bool {
	hasID := m.ID.Kind() == '"' || m.ID.Kind() == '0'
	if !m.is("tools/call") || m.Version != "2.0" || !hasID {
		return false
	}
	revision := header.Get(mcpwire.RevisionHeader)
	ownRevision, _ := m.Params.Meta[sdk.MetaKeyProtocolVersion].(string)
	if revision != mcpwire.StatelessRevision {
		return ownRevision == "" || ownRevision == revision
	}
	_, hasCapabilities := m.Params.Meta[sdk.MetaKeyClientCapabilities].(map[string]any)
	info, hasInfo := m.Params.Meta[sdk.MetaKeyClientInfo]
	_, isInfoValid := info.(map[string]any)
	return ownRevision == revision && hasCapabilities && hasInfo == isInfoValid &&
		header.Get("Mcp-Method") == m.Method && m.Params.Name != "" && header.Get("Mcp-Name") == m.Params.Name
}

var (
	crossOrigin = http.NewCrossOriginProtection()
	revisions   = sdk.SupportedProtocolVersions()
	acceptsJSON = regexp.MustCompile(`^$|(^|,)\s*(application/json|application/\*|\*/\*)\s*([;,]|$)`)
)

// isValidPost reports whether r meets the rules of MCP's HTTP transport.
func isValidPost(r *http.Request, isBatch bool) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	revision := r.Header.Get(mcpwire.RevisionHeader)
	return r.Method == http.MethodPost && crossOrigin.Check(r) == nil &&
		mediaType == "application/json" && acceptsJSON.MatchString(accepted(r.Header)) &&
		r.Header.Values("Last-Event-ID") == nil &&
		(revision == "" || slices.Contains(revisions, revision)) && (!isBatch || revision < firstWithoutBatches)
}

func accepted(header http.Header) string {
	return strings.ToLower(strings.Join(header.Values("Accept"), ","))
}

func acceptsStream(header http.Header) bool {
	return strings.Contains(accepted(header), mcpwire.EventStream)
}

// metaText is empty if the call's _meta lacks that key.
func (p *params) metaText(key string) (string, error) {
	text, isText := p.Meta[key].(string)
	if !isText && p.Meta[key] != nil {
		return "", fault.Newf(fault.InvalidRequest, "`_meta[%q]` must be a string.", key)
	}
	return text, nil
}
