package target

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
)

// excerptSize is how much of a reply is kept as evidence.
const excerptSize = 2 << 10

// MaxExcerpts bounds the matching items that a lookup keeps as evidence.
const MaxExcerpts = 5

// The errors of a reply, and of a result, over the target's max_response.
var (
	ErrReplyTooLarge  = errors.New("the reply is larger than the target's max_response")
	ErrResultTooLarge = errors.New("the tool's result is larger than the target's max_response")
)

// IsTooLarge reports whether err is about a limit on a reply or a result.
func IsTooLarge(err error) bool {
	return errors.Is(err, ErrReplyTooLarge) || errors.Is(err, ErrResultTooLarge) || errors.As(err, new(jsondata.LimitError))
}

// Replies makes what may be stored out of one target's replies. Every kind uses it.
type Replies struct {
	// Target is the target's name.
	Target      string
	MaxResponse int
	Redact      func(string) string
}

// Excerpt returns the start of text. It redacts before it cuts, so that a cut cannot leave half a secret.
func (r Replies) Excerpt(text string) string {
	text = strings.ToValidUTF8(r.Redact(text), "\uFFFD")
	if len(text) <= excerptSize {
		return text
	}
	end := excerptSize
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s… (%d more bytes not kept)", text[:end], len(text)-end)
}

// Encode turns data from a reply into redacted JSON.
func (r Replies) Encode(data any) jsontext.Value {
	encoded, _ := jsondata.Encode(r.redactData(data)) // It is JSON data already.
	return encoded
}

// AsWritten is a part of a reply that is passed on as its own text, unless something in it must be redacted.
// That keeps the order of its members, which a model reads: the columns of a row, for example.
type AsWritten struct {
	Decoded any
	Text    jsontext.Value
}

// redactData returns a copy of decoded JSON with every name and string redacted.
func (r Replies) redactData(data any) any {
	switch node := data.(type) {
	case string:
		return r.Redact(node)
	case AsWritten:
		if redacted := r.redactData(node.Decoded); !reflect.DeepEqual(redacted, node.Decoded) {
			return redacted
		}
		return node.Text
	case []any:
		redacted := make([]any, len(node))
		for i, element := range node {
			redacted[i] = r.redactData(element)
		}
		return redacted
	case map[string]any:
		redacted := make(map[string]any, len(node))
		for name, value := range node {
			redacted[r.Redact(name)] = r.redactMember(name, value)
		}
		return redacted
	default:
		return data
	}
}

// maxWordSize is more than the length of any credential that is an ordinary word.
const maxWordSize = 16

// redactMember judges a short string beside its name. A password that is an ordinary word is hidden only by that.
func (r Replies) redactMember(name string, value any) any {
	text, isText := value.(string)
	if isText && len(text) <= maxWordSize && strings.HasSuffix(r.Redact(name+"="+text), "="+Redacted) {
		return Redacted
	}
	return r.redactData(value)
}

// Result renders a result template. Without one, the result is the variable `item`.
func (r Replies) Result(tree any, vars expr.Vars) (jsontext.Value, error) {
	data := vars["item"]
	if tree != nil {
		var err error
		if data, _, err = expr.RenderTree(tree, vars); err != nil {
			return nil, fmt.Errorf("the tool's result cannot be made from the reply: %w", err)
		}
	}
	encoded := r.Encode(data)
	if len(encoded) > r.MaxResponse {
		return nil, ErrResultTooLarge
	}
	return encoded, nil
}

// ErrCheckFailed is the cause of a refusal when an ObjectRead's Check cannot be evaluated.
var ErrCheckFailed = errors.New("the check cannot be evaluated")

// Object returns the object in a reply, given vars with `response` and `item`. It may change vars and garbled. The error is a refusal.
func (r Replies) Object(read *ObjectRead, vars expr.Vars, garbled expr.Garbled) (*Object, error) {
	if read.Check != nil {
		holds, err := read.Check.Test(garbled.Guard(vars, read.Check))
		if err != nil {
			return nil, &fault.Error{Code: fault.ConditionFailed, Message: msg.Verbatim(r.Excerpt(err.Error())), Cause: ErrCheckFailed}
		}
		return &Object{JSON: r.Encode(vars["item"]), Version: r.Encode(holds)}, nil
	}
	if vars["object"] = vars["item"]; garbled != nil {
		garbled["object"] = garbled["item"]
	}
	version, err := read.EvalVersion(vars, garbled)
	if err != nil {
		return nil, fault.New(fault.ConditionFailed, msg.ObjectHasNoVersion(r.Excerpt(err.Error())))
	}
	decoded, err := jsondata.Decode(version)
	object := &Object{JSON: r.Encode(vars["object"]), Version: r.Encode(decoded), Garbled: garbled["object"]}
	if unredacted, _ := jsondata.Encode(vars["object"]); !bytes.Equal(unredacted, object.JSON) || !bytes.Equal(version, object.Version) {
		object.Unredacted = &Object{JSON: unredacted, Version: version}
	}
	return object, err
}

// Unreadable says that the bound object could not be read this time.
func (r Replies) Unreadable(why string) *fault.Error {
	return fault.New(fault.Unavailable, msg.ObjectUnreadable(r.Target, r.Excerpt(why))).After(time.Second)
}

// MatchingRule returns the first of rules that fits the reply in vars. If none does, its Is is empty.
func MatchingRule(rules []OutcomeRule, vars expr.Vars, garbled expr.Garbled) (OutcomeRule, error) {
	for _, rule := range rules {
		if matches, err := rule.When.Test(garbled.Guard(vars, rule.When)); err != nil {
			return OutcomeRule{Is: Unknown}, fmt.Errorf("an outcome rule cannot be evaluated: %w", err)
		} else if matches {
			return rule, nil
		}
	}
	return OutcomeRule{}, nil
}

// FirstRule is MatchingRule for a reply to a lookup or an object read. Rules are written
// for the write's replies, so one that cannot be evaluated on this reply is skipped.
func FirstRule(rules []OutcomeRule, vars expr.Vars, garbled expr.Garbled) OutcomeRule {
	for _, rule := range rules {
		if matches, _ := rule.When.Test(garbled.Guard(vars, rule.When)); matches {
			return rule
		}
	}
	return OutcomeRule{}
}

// Say renders the rule's message. It is empty if the rule has none, or if its template fails.
func (r OutcomeRule) Say(vars expr.Vars, redact func(string) string) string {
	if r.Message == nil {
		return ""
	}
	message, _ := r.Message.Text(vars)
	return human.Shorten(redact(message), MaxMessage)
}

// Wait evaluates the rule's `retry_after`. It is nil if the rule has none or that fails, and the backoff still applies then.
func (r OutcomeRule) Wait(vars expr.Vars) (value any) {
	if r.RetryAfter != nil {
		value, _ = r.RetryAfter.Native(vars)
	}
	return value
}
