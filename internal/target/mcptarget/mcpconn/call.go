package mcpconn

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/internal/target"
)

const (
	// maxRounds bounds how often a server may ask us to come back for one call.
	maxRounds = 100
	// The wait before each round grows by roundWaitStep, up to maxRoundWait.
	roundWaitStep, maxRoundWait = 10 * time.Millisecond, time.Second
)

// ErrUnfinished says that the server may still be working on a call.
var ErrUnfinished = errors.New("the server took the call, and has not finished it")

type Call struct {
	// Credentials open the session, if there is none yet. It keeps them.
	Credentials *target.Credentials
	Tool        string
	Arguments   jsontext.Value
	Traceparent string
	// IsWrite is set if the server must not be ended while it may be working on the call.
	IsWrite bool
	// MustOnlyRead is set if the call is not to be made while the server says that the tool writes.
	MustOnlyRead bool
}

// callTool makes a call, and follows it for as long as the server only asks us to come back with its `requestState`.
func (s *session) callTool(ctx context.Context, call Call) (Reply, error) {
	if call.MustOnlyRead {
		if err := s.checkOnlyReads(ctx, call.Tool); err != nil {
			return Reply{}, err
		}
	}
	reply, err := s.firstRound(ctx, call)
	for round := 0; err == nil; round++ {
		state := stateToResume(reply)
		if state == nil {
			return reply, nil
		}
		if round == maxRounds {
			return Reply{}, ErrUnfinished
		}
		reply, err = s.nextRound(ctx, call, state, min(time.Duration(round)*roundWaitStep, maxRoundWait))
	}
	return Reply{}, err
}

// firstRound marks the errors that the protocol gives before the tool runs, and mends their causes.
func (s *session) firstRound(ctx context.Context, call Call) (Reply, error) {
	reply, err := s.sendCall(ctx, call, nil)
	// When the headers do not fit, the specification has us read the tool's schema anew and call again.
	if s.isHeaderMismatch(reply) && s.learnMirrored(ctx) == nil {
		reply, err = s.sendCall(ctx, call, nil)
	}
	reply.WasTurnedAway = s.isWrongRevision(reply) || s.isHeaderMismatch(reply)
	if s.isWrongRevision(reply) {
		s.retire()
	}
	return reply, err
}

// nextRound goes on with a call that the tool has begun, so no failure here shows that nothing happened.
func (s *session) nextRound(ctx context.Context, call Call, state jsontext.Value, wait time.Duration) (Reply, error) {
	if !target.Sleep(ctx, wait) {
		return Reply{}, whyEnded(ctx)
	}
	reply, err := s.sendCall(ctx, call, state)
	if err != nil {
		return Reply{}, afterSending("the server began the call, and it could not be continued", target.CauseOf(err))
	}
	return reply, nil
}

// isHeaderMismatch goes by the revision too, since in older ones a server may give this code any meaning.
func (s *session) isHeaderMismatch(reply Reply) bool {
	return reply.Error != nil && reply.Error.Code == codeHeaderMismatch && s.mirrored.Load() != nil
}

// isWrongRevision reports whether the server no longer speaks the revision that we agreed on.
func (s *session) isWrongRevision(reply Reply) bool {
	if reply.Error == nil || reply.Error.Code != codeUnsupportedRevision {
		return false
	}
	var data struct {
		Requested string `json:"requested"`
	}
	_ = json.Unmarshal(reply.Error.Data, &data) // Without the protocol's data, it is the server's own error.
	return data.Requested == s.revision
}

// stateToResume returns the `requestState` of a result that asks for nothing but another round, or nil.
func stateToResume(reply Reply) jsontext.Value {
	if reply.IsOutline || !bytes.Contains(reply.Result, []byte(`"input_required"`)) {
		return nil
	}
	var result struct {
		Type     string                    `json:"resultType"`
		Requests map[string]jsontext.Value `json:"inputRequests"`
		State    jsontext.Value            `json:"requestState"`
	}
	err := json.Unmarshal(reply.Result, &result)
	if err != nil || result.Type != "input_required" || len(result.Requests) > 0 || result.State.Kind() != '"' {
		return nil
	}
	return result.State
}

// sendCall sends one tools/call. state is nil in a call's first round.
func (s *session) sendCall(ctx context.Context, call Call, state jsontext.Value) (Reply, error) {
	params := map[string]any{"name": call.Tool, "arguments": call.Arguments}
	if state != nil {
		params["requestState"] = state
	}
	meta, headers := map[string]any{}, s.headers("tools/call")
	if call.Traceparent != "" {
		meta["traceparent"], headers["Traceparent"] = call.Traceparent, call.Traceparent
	}
	if mirrored := s.mirrored.Load(); mirrored != nil {
		headers["Mcp-Name"] = mcpwire.HeaderValue(call.Tool)
		addMirrored(headers, (*mirrored)[call.Tool], call.Arguments)
	}
	request := s.request("tools/call", params, meta)
	request.isWrite = call.IsWrite
	return s.exchange(ctx, request, headers)
}
