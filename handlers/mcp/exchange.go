package mcp

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/ops/lifecycle"
)

// The SDK checks each request, and answers all but the calls of tools. For those it gets a placeholder at once, and
// we put the answer in its place when there is one. So a call that waits for a person costs no more than its connection.

const (
	conversationMeta = "countersign/conversation"
	// placeholderMeta has a call's position in its exchange.
	placeholderMeta = "countersign/placeholder"
	// maxName bounds the name of a conversation.
	maxName = 256
)

// exchange is one HTTP request, which holds one message or a batch.
type exchange struct {
	caller identity.Caller
	header http.Header
	// began is when the client made the call, which may be before the relay posted it this time.
	began time.Time

	mu    sync.Mutex
	calls []*call
	// newSessionID is set by `initialize`.
	newSessionID string
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func newExchange(caller identity.Caller, header http.Header) (*exchange, error) {
	caller.IsMCP, caller.Conversation = true, header.Get(mcpwire.SessionHeader)
	if len(caller.Conversation) > maxName {
		return nil, fault.Newf(fault.InvalidRequest, "The header %s may have %d characters.", mcpwire.SessionHeader, maxName)
	}
	waited, _ := strconv.ParseUint(header.Get(mcpwire.WaitedHeader), 10, 16) // Without a number, it has not waited.
	return &exchange{caller: caller, header: header, began: time.Now().Add(-time.Duration(waited) * time.Second)}, nil
}

// newCall reads what every call has in common. Its error is a refusal.
func (m *Endpoint) newCall(x *exchange, request *sdk.CallToolRequest) (*call, error) {
	c := &call{caller: x.caller, tool: request.Params.Name, progressToken: request.Params.GetProgressToken(), name: x.header.Get(mcpwire.CallHeader)}
	c.client = mcpwire.ClientOf(x.header.Get(mcpwire.SessionHeader))
	if info, isGiven := request.Params.Meta[sdk.MetaKeyClientInfo].(map[string]any); isGiven {
		c.client, _ = info["name"].(string)
	}
	c.wait = m.Ops.Catalog.WaitOf(c.caller.Agent, c.client, c.progressToken != nil && acceptsStream(x.header))

	conversation, err := metaText(request, conversationMeta)
	if len(conversation) > maxName {
		return c, fault.Newf(fault.InvalidRequest, "`_meta[%q]` may have %d characters.", conversationMeta, maxName)
	} else if conversation != "" {
		c.caller.Conversation = conversation
	}
	return c, err
}

// metaText is empty if the call's _meta lacks that key.
func metaText(request *sdk.CallToolRequest, key string) (string, error) {
	text, isText := request.Params.Meta[key].(string)
	if !isText && request.Params.Meta[key] != nil {
		return "", fault.Newf(fault.InvalidRequest, "`_meta[%q]` must be a string.", key)
	}
	return text, nil
}

// taking returns the SDK's handler for a tool. It takes the step, keeps the call in its exchange, and gives the placeholder.
func (m *Endpoint) taking(d dialect, take step) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		x := exchangeOf(ctx)
		c, err := m.newCall(x, request)
		var o *lifecycle.Operation
		if err == nil {
			o, err = take(ctx, d, c, request)
		}
		c.op, c.err = o, err

		x.mu.Lock()
		defer x.mu.Unlock()
		x.calls = append(x.calls, c)
		return &sdk.CallToolResult{Meta: sdk.Meta{placeholderMeta: len(x.calls) - 1}, Content: []sdk.Content{}}, nil
	}
}

// nameConversation gives each `initialize` a new conversation.
func nameConversation(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if params, ok := request.GetParams().(*sdk.InitializeParams); ok && err == nil {
			client := ""
			if params != nil && params.ClientInfo != nil {
				client = params.ClientInfo.Name
			}
			x := exchangeOf(ctx)
			x.mu.Lock()
			defer x.mu.Unlock()
			x.newSessionID = mcpwire.NewSessionID(client)
		}
		return result, err
	}
}

// recordedReply takes the SDK's reply.
type recordedReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recordedReply) Header() http.Header    { return r.header }
func (r *recordedReply) WriteHeader(status int) { r.status = status }

// askSDK has the SDK take a request, whose body has been read. It returns the calls that are left to answer.
func (x *exchange) askSDK(protocol http.Handler, r *http.Request, body []byte) (*recordedReply, []*call) {
	reply := &recordedReply{header: http.Header{}, status: http.StatusOK}
	protocol.ServeHTTP(reply, forSDK(context.WithValue(r.Context(), exchangeKey{}, x), r, body))
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.newSessionID != "" {
		reply.header.Set(mcpwire.SessionHeader, x.newSessionID)
	}
	return reply, x.calls
}

// passOn sends the reply as the SDK wrote it.
func (r *recordedReply) passOn(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = r.WriteTo(w) // The caller has hung up.
}
