package httptarget

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// reply is a response, as expressions see it. Its Body is in UTF-8.
type reply struct {
	*outbound.Response
	call        boundCall
	requestedAt time.Time
	// vars has `response` and `item`. A partial body gives no json, text or
	// item, so a rule that reads them fails instead of judging a fragment.
	vars    expr.Vars
	garbled expr.Garbled
	json    any
	isJSON  bool
	// releaseDecoding frees the memory that was reserved for decoding the reply.
	releaseDecoding func()
}

// exchange sends a request once. The caller must close the reply before it blocks on
// anything else, since the reply may hold the decoding semaphore.
func exchange(ctx context.Context, call boundCall, request target.Request, headers map[string]string) (*reply, error) {
	r := &reply{call: call, requestedAt: time.Now(), vars: maps.Clone(call.Vars), garbled: expr.Garbled{}}
	maps.Copy(r.garbled, call.Garbled)
	var err error
	if r.Response, err = call.client.http.Do(ctx, outbound.Request{Method: request.Method, URL: request.URL, Headers: request.Headers, Body: request.Payload()}, headers); err != nil {
		return nil, err
	}
	r.releaseDecoding = target.ReserveDecoding(len(r.Body))
	r.decode()
	return r, nil
}

func (r *reply) close() {
	r.Close()
	r.releaseDecoding()
}

func (r *reply) decode() {
	headers := make(map[string]any, len(r.Header))
	for name, values := range r.Header {
		value := strings.Join(values, ", ")
		if !utf8.ValidString(value) {
			r.garbled["response"] = "a header of the reply is not valid UTF-8"
		}
		headers[strings.ToLower(name)] = strings.ToValidUTF8(value, replacementChar)
	}
	fields := map[string]any{"status": int64(r.Status), "headers": headers}
	r.vars["response"] = fields
	var garbled string
	if r.Body, garbled = toUTF8(r.Body, r.Header.Get("Content-Type")); r.BodyErr != nil {
		return
	}
	decoded, err := jsondata.DecodeReply(r.Body, r.call.client.replies.MaxValues())
	if errors.As(err, new(jsondata.LimitError)) {
		r.BodyErr = err
		return
	}
	if r.isJSON = err == nil; r.isJSON {
		r.json = decoded
	}
	fields["json"], fields["text"], r.vars["item"] = r.json, string(r.Body), r.json
	if garbled == "" && r.isJSON && jsondata.HasLoneSurrogate(r.Body) {
		garbled = "the reply's JSON has a lone surrogate, which is half a character"
	}
	if garbled != "" {
		garbled = r.call.client.replies.Excerpt(garbled)
		r.garbled["response"], r.garbled["item"] = garbled, garbled
	}
}

// test evaluates a condition, which fails if it uses garbled text.
func (r *reply) test(condition *expr.Expr) (bool, error) {
	return condition.Test(r.garbled.Guard(r.vars, condition))
}

// retryAfter is how long the reply asks us to wait, by its header or by rule.
func (r *reply) retryAfter(rule target.OutcomeRule) time.Duration {
	date := r.Header.Get("Date")
	return max(outbound.RetryAfter(r.Header.Get("Retry-After"), date), outbound.RetryAfter(rule.Wait(r.vars), date))
}

func (r *reply) ok() bool { return r.Status/100 == 2 }

func (r *reply) status() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)))
}

// excerpt redacts before it cuts, so that a cut cannot leave half a secret.
func (r *reply) excerpt() string {
	text := string(r.Body)
	if r.isJSON && strings.Contains(text, `\u`) {
		text = string(r.call.client.replies.Encode(r.json)) // Escapes could hide a secret from Redact.
	}
	return r.call.client.replies.Excerpt(text)
}
