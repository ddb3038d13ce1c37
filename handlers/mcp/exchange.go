package mcp

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	conversationMeta = "countersign/conversation"
	// maxName bounds the name of a conversation.
	maxName = 256
)

// exchange is one HTTP request, which holds one message or a batch.
type exchange struct {
	dialect
	caller identity.Caller
	// isUnconfirmed is set until the caller's key has been checked in the database.
	isUnconfirmed bool
	header        http.Header
	// began is when the client made the call, which may be before the relay posted it this time.
	began time.Time

	isBatch bool
	calls   []*call
	// responses are those that are ready. At first they are the SDK's, to the rest of a batch.
	responses []any
}

func newExchange(d dialect, caller identity.Caller, header http.Header) (*exchange, error) {
	caller.IsMCP, caller.Conversation = true, header.Get(mcpwire.SessionHeader)
	if len(caller.Conversation) > maxName {
		return nil, fault.Newf(fault.InvalidRequest,
			"The header %s may have %d characters.", mcpwire.SessionHeader, maxName)
	}
	waited, _ := strconv.ParseUint(header.Get(mcpwire.WaitedHeader), 10, 16) // Without a number, it has not waited.
	began := time.Now().Add(-time.Duration(waited) * time.Second)
	return &exchange{dialect: d, caller: caller, header: header, began: began}, nil
}

// takeMessages begins the calls in a request, and adds them to x. If it adds none, the SDK has answered.
func (m *Endpoint) takeMessages(c echo.Context, x *exchange, protocol func() http.Handler) error {
	r := c.Request()
	body, err := wire.ReadBody(c.Response().Writer, r)
	if err != nil {
		return err
	}
	defer wire.ReleaseBody(r.Context())
	messages, isBatch, err := readMessages(body)
	if err != nil {
		return err
	}
	x.isBatch = isBatch
	if isBatch || !isValidPost(r, false) || !messages[0].isSubmission(r.Header) {
		if err := m.confirmKey(c, x); err != nil {
			return err
		}
	}
	var calls []message
	var others [][]byte
	for _, request := range messages {
		switch {
		case request.isValidCall(r.Header) && isValidPost(r, isBatch):
			calls = append(calls, request)
			continue
		case request.is("notifications/cancelled"):
			cancelHold(x.caller, request.Params.RequestID)
		case request.is("initialize"):
			client, _ := request.Params.ClientInfo["name"].(string)
			c.Response().Header().Set(mcpwire.SessionHeader, mcpwire.NewSessionID(client))
		}
		others = append(others, request.raw)
	}
	if calls == nil || others != nil && !x.askSDK(protocol(), r, others) {
		protocol().ServeHTTP(c.Response(), forSDK(r, body))
		return nil
	}
	for _, request := range calls {
		// A call commits whatever becomes of the connection. A disconnect ends only the wait.
		x.calls = append(x.calls, m.beginCall(context.WithoutCancel(r.Context()), x, request))
	}
	if x.calls[0].err != nil {
		return m.confirmKey(c, x) // The refusal may be for the key, or have come before intake read that.
	}
	return nil
}

// isSubmission reports whether a message goes to intake, whose own read checks the caller's key.
func (m message) isSubmission(header http.Header) bool {
	return m.isValidCall(header) && m.Params.Name != getTool.Name && m.Params.Name != cancelTool.Name
}

// askSDK gets the responses to the messages of a batch that are no calls. It returns false if the SDK refuses them.
func (x *exchange) askSDK(protocol http.Handler, r *http.Request, messages [][]byte) bool {
	reply := httptest.NewRecorder()
	protocol.ServeHTTP(reply, forSDK(r, slices.Concat([]byte("["), bytes.Join(messages, []byte(",")), []byte("]"))))
	var responses []jsontext.Value
	_ = json.Unmarshal(reply.Body.Bytes(), &responses) // Notifications get none.
	for _, response := range responses {
		x.responses = append(x.responses, response)
	}
	return reply.Code < http.StatusBadRequest
}
