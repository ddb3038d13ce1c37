package mcptarget

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// ResponseFields are those of `response` in expressions.
var ResponseFields = []string{"text", "json", "is_error", "error"}

var errNotAResult = errors.New("the server's reply is not a tool's result")

// reply is a server's answer to one call, as expressions see it.
type reply struct {
	target.Reply
	rpcError *mcpconn.RPCError
	// content is the result without what only concerns the protocol, or a JSON-RPC error as one text block.
	content          map[string]any
	text             string
	json             any
	hasText, isError bool

	// wasTurnedAway is set if the error shows that the tool did not run.
	wasTurnedAway bool
	// wantsInput is set if the error asks for what only a person or a model could give.
	wantsInput bool
	// tooLarge is set for a write's result that is no error, and of which nothing else could be kept.
	tooLarge error

	// close releases the memory that was reserved for decoding. Call it before any I/O.
	close func()
}

// exchange makes a call once.
func (c *Client) exchange(ctx context.Context, call target.Call, d target.Delivery, isWrite bool) (*reply, error) {
	answer, err := c.callTool(ctx, call.Session, mcpconn.Call{
		Tool: d.Call.Tool, Arguments: jsontext.Value(d.Call.Arguments), Traceparent: d.Traceparent, IsWrite: isWrite,
		MustOnlyRead: call.MustOnlyRead, Credentials: call.Credentials,
	})
	if err != nil {
		return nil, err
	}
	size := len(answer.Result)
	if answer.Error != nil {
		size = len(answer.Error.Data)
	}
	r := &reply{Reply: target.NewReply(call), close: target.ReserveDecoding(size)}
	switch {
	case answer.IsOutline:
		err = target.ErrReplyTooLarge
	case answer.Error != nil:
		r.readError(answer)
	default:
		err = r.readResult(answer.Result)
	}
	if isWrite && target.IsTooLarge(err) && isPlainSuccess(answer.Result) {
		r.tooLarge = err
		// A rule that needs more than this cannot be evaluated, which makes the outcome unknown.
		r.Vars["response"] = map[string]any{"is_error": false, "error": nil}
		return r, nil
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// isPlainSuccess reports whether a result of any size is a tool's, and no error.
func isPlainSuccess(raw jsontext.Value) bool {
	outline, _ := jsondata.Decode(mcpconn.Outline(raw)) // What cannot be read is no result.
	result, _ := outline.(map[string]any)
	return checkResult(result) == nil && result["isError"] != true
}

func (r *reply) readError(answer mcpconn.Reply) {
	e := answer.Error
	r.rpcError, r.wasTurnedAway = e, answer.WasTurnedAway
	r.wantsInput = e.Code == codeMissingCapability || e.Code == codeNeedsURLVisit
	data, _ := jsondata.DecodeReply(e.Data, r.MaxValues()) // Data that cannot be read is null.
	words := e.Error()
	if data != nil {
		words += "\n" + string(r.Encode(data))
	}
	r.content = textContent(words)
	r.setVars(map[string]any{"code": e.Code, "message": e.Message, "data": data})
}

func (r *reply) readResult(raw jsontext.Value) error {
	decoded, err := jsondata.DecodeReply(raw, r.MaxValues())
	if err != nil {
		return err
	}
	result, _ := decoded.(map[string]any)
	if result["resultType"] == "input_required" {
		r.wantsInput = true
		result = textContent(describeInputRequests(result))
		result["isError"] = true
	}
	if err := checkResult(result); err != nil {
		return err
	}
	blocks, _ := result["content"].([]any)
	if blocks == nil {
		blocks = []any{}
	}
	r.content, r.isError = map[string]any{"content": blocks}, result["isError"] == true
	r.text, r.hasText = textOf(blocks)
	isGarbled := !raw.IsValid()
	r.json = result["structuredContent"]
	switch {
	case r.json != nil && isGarbled:
		r.content["structuredContent"] = r.json
	case r.json != nil:
		r.content["structuredContent"] = target.AsWritten{Decoded: r.json, Text: structuredContentOf(raw)}
	case r.mayUseJSON():
		r.json, err = jsondata.DecodeReply([]byte(r.text), r.MaxValues())
		isGarbled = isGarbled || err == nil && jsondata.HasLoneSurrogate([]byte(r.text))
	}
	if isGarbled {
		const why = "the reply is not valid Unicode"
		r.Garbled["response"], r.Garbled["item"] = why, why
	}
	r.setVars(nil)
	return nil
}

func structuredContentOf(result jsontext.Value) jsontext.Value {
	var members struct {
		Structured jsontext.Value `json:"structuredContent"`
	}
	_ = json.Unmarshal(result, &members) // It is a valid object.
	return members.Structured
}

// mayUseJSON is false for a tool that only passes replies on. Decoding a large text takes many times its memory.
func (r *reply) mayUseJSON() bool {
	return r.Result != nil || len(r.Rules) > 0 || r.Object != nil || r.Lookup != nil
}

func textContent(text string) map[string]any {
	return map[string]any{"content": []any{map[string]any{"type": "text", "text": text}}}
}

// checkResult keeps rubbish from passing for success, as it would if only isError were looked at.
func checkResult(result map[string]any) error {
	_, isList := result["content"].([]any)
	_, isFlag := result["isError"].(bool)
	switch kind := result["resultType"]; {
	case result == nil, !isList && result["content"] != nil, !isFlag && result["isError"] != nil:
		return errNotAResult
	case kind != nil && kind != "complete", !isList && result["task"] != nil:
		return mcpconn.ErrUnfinished
	case !isList && !isFlag && result["structuredContent"] == nil && hasOwnMembers(result):
		return errNotAResult
	}
	return nil
}

// hasOwnMembers is false for an empty result, which some servers give for a tool that returns nothing.
func hasOwnMembers(result map[string]any) bool {
	for name, value := range result {
		if value != nil && name != "_meta" && name != "resultType" {
			return true
		}
	}
	return false
}

// textOf joins the text blocks with line breaks.
func textOf(blocks []any) (text string, found bool) {
	var texts []string
	for _, block := range blocks {
		fields, _ := block.(map[string]any)
		if text, ok := fields["text"].(string); ok && fields["type"] == "text" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n"), texts != nil
}

func (r *reply) setVars(rpcError any) {
	r.Vars["response"] = map[string]any{"text": r.text, "json": r.json, "is_error": r.isError, "error": rpcError}
	r.Vars["item"] = r.json
	if r.json == nil {
		r.Vars["item"] = r.text
	}
}

func (r *reply) failed() bool { return r.isError || r.rpcError != nil }

// isLostAnswer reports whether the reply is an error that tells of a lost answer behind the server.
func (r *reply) isLostAnswer() bool {
	return r.failed() && !r.wantsInput && !r.wasTurnedAway && readsLikeLostAnswer(r.words())
}

// excerpt is the start of the server's own words.
func (r *reply) excerpt() string { return r.Excerpt(r.words()) }

// words is the reply's text, or else its JSON.
func (r *reply) words() string {
	if r.content == nil {
		return ""
	}
	blocks, _ := r.content["content"].([]any)
	if text, _ := textOf(blocks); text != "" {
		return text
	}
	return string(r.Encode(r.content))
}

// fetch makes a call that changes nothing. It repeats it once if a cached token is refused.
func (c *Client) fetch(ctx context.Context, call target.Call, request target.Request) (*reply, error) {
	r, err := c.exchange(ctx, call, target.Delivery{Request: request}, false)
	if status, ok := errors.AsType[*mcpconn.StatusError](err); ok && status.StaleToken {
		return c.exchange(ctx, call, target.Delivery{Request: request}, false)
	}
	return r, err
}

// With these JSON-RPC errors a server asks for what only a person or a model could give. A tool can raise them at any
// point of its work, so they do not show that it did nothing.
const (
	codeMissingCapability = -32021
	codeNeedsURLVisit     = -32042
)

// describeInputRequests words an `input_required` result for the agent, with any address that a person must open.
func describeInputRequests(result map[string]any) string {
	lines := []string{"The server asked for input, such as a person's answer or a model's, which is declined."}
	requests, _ := result["inputRequests"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		request, _ := requests[name].(map[string]any)
		params, _ := request["params"].(map[string]any)
		if message, ok := params["message"].(string); ok {
			lines = append(lines, "It says: "+message)
		}
		if address, ok := params["url"].(string); ok {
			lines = append(lines, "It asks the user to open "+address)
		}
	}
	return strings.Join(lines, "\n")
}
