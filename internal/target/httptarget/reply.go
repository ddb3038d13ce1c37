package httptarget

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// reply is a response, as expressions see it. Its Body is in UTF-8.
type reply struct {
	*outbound.Response
	// A partial body gives no json, text or item, so a rule that reads them fails instead of judging a fragment.
	target.Reply
	client      *Client
	requestedAt time.Time
	json        any
	isJSON      bool
	// releaseDecoding frees the memory that was reserved for decoding the reply.
	releaseDecoding func()
}

// exchange sends a request once. The caller must close the reply before it blocks on
// anything else, since the reply may hold the decoding semaphore.
func (c *Client) exchange(
	ctx context.Context, call target.Call, request target.Request, defaults map[string]string,
) (*reply, error) {
	requestedAt := time.Now()
	response, err := c.http.Do(ctx, call.Credentials, outbound.Request{
		Method: request.Method, URL: request.URL, Headers: request.Headers, Body: request.Payload(), Defaults: defaults,
	})
	if err != nil {
		return nil, err
	}
	r := &reply{Response: response, Reply: target.NewReply(call), client: c, requestedAt: requestedAt}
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
			r.Garbled["response"] = "a header of the reply is not valid UTF-8"
		}
		headers[strings.ToLower(name)] = strings.ToValidUTF8(value, replacementChar)
	}
	fields := map[string]any{"status": int64(r.Status), "headers": headers}
	r.Vars["response"] = fields
	var garbled string
	r.Body, garbled = toUTF8(r.Body, r.Header.Get("Content-Type"))
	if r.BodyErr != nil {
		return
	}
	decoded, err := jsondata.DecodeReply(r.Body, r.MaxValues())
	if errors.As(err, new(jsondata.LimitError)) {
		r.BodyErr = err
		return
	}
	if err == nil {
		r.json, r.isJSON = decoded, true
	}
	fields["json"], fields["text"], r.Vars["item"] = r.json, string(r.Body), r.json
	if garbled == "" && r.isJSON && jsondata.HasLoneSurrogate(r.Body) {
		garbled = "the reply's JSON has a lone surrogate, which is half a character"
	}
	if garbled != "" {
		garbled = r.Excerpt(garbled)
		r.Garbled["response"], r.Garbled["item"] = garbled, garbled
	}
}

// retryAfter is how long the reply asks us to wait, by its header or by rule.
func (r *reply) retryAfter(rule target.OutcomeRule) time.Duration {
	date := r.Header.Get("Date")
	return max(target.RetryAfter(r.Header.Get("Retry-After"), date), r.WaitOf(rule, date))
}

func (r *reply) ok() bool { return r.Status/100 == 2 }

func (r *reply) status() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)))
}

func (r *reply) excerpt() string {
	text := string(r.Body)
	if r.isJSON && strings.Contains(text, `\u`) {
		text = string(r.Encode(r.json)) // Escapes could hide a secret from Redact.
	}
	return r.Excerpt(text)
}

// signal is the Signal of a reply, given the outcome rule that fits it, if any.
// A Retry-After on a reply that is no throttling, such as a 202, is about one operation only.
func (r *reply) signal(rule target.OutcomeRule) target.Signal {
	signal := target.Signal{Reached: true}
	if rule.Is == target.NotSent {
		signal = target.Signal{
			Outage: "by an outcome rule, the reply " + r.status() + " means that requests do not reach it",
		}
	}
	if r.Status == http.StatusTooManyRequests || r.Status == http.StatusServiceUnavailable ||
		rule.Is == target.Retry || r.WaitOf(rule, r.Header.Get("Date")) > 0 {
		signal.Throttle = r.retryAfter(rule)
	}
	return signal
}
