package ui

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
)

func Capitalized(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func AnyOf(ctx context.Context, groups []string) string {
	if len(groups) == 0 {
		return T(ctx, "nobody (no group is configured)")
	}
	return strings.ReplaceAll(i18n.From(ctx).AnyOf(groups...), "email:", "")
}

func List(ctx context.Context, names []string) string { return i18n.From(ctx).List(names...) }

func ActorName(actor string) string {
	if actor == chain.System {
		return audit.SystemName
	}
	return identity.ActorLabel(actor)
}

// StateName is for use inside a sentence.
func StateName(ctx context.Context, state lifecycle.State) string {
	return Say(ctx, msg.State(string(state)))
}

func StateLabel(ctx context.Context, state lifecycle.State) string {
	return Capitalized(StateName(ctx, state))
}

// Tone is the class that colours a state. The word is always shown beside it.
func Tone(state lifecycle.State) string {
	switch state {
	case lifecycle.Succeeded:
		return "good"
	case lifecycle.Unknown, lifecycle.Errored, lifecycle.Abandoned:
		return "warn"
	case lifecycle.Failed, lifecycle.Rejected, lifecycle.Denied:
		return "bad"
	case lifecycle.Pending, lifecycle.Queued, lifecycle.Executing:
		return "active"
	default:
		return "plain"
	}
}

// MaxHeadlineLength keeps a row or a title to a few lines. The parameters are always shown whole.
const MaxHeadlineLength = 200

// Headline puts text on one line, and says how much of it is left out.
func Headline(ctx context.Context, text string) string {
	return strings.ReplaceAll(Shorten(ctx, text, MaxHeadlineLength), "\n", " ↵ ")
}

// Title is an operation's summary, on one line.
func Title(ctx context.Context, o *lifecycle.Brief) string {
	if o.Summary == "" {
		return Headline(ctx, T(ctx, "%s (content erased)", o.Tool))
	}
	return Headline(ctx, WithOwnAmounts(ctx, o.Summary, o.Amounts))
}

// WithOwnAmounts writes the amounts in a stored text, which has them in English, in the reader's format.
func WithOwnAmounts(ctx context.Context, text string, amounts []target.Money) string {
	own := map[string]string{}
	for _, m := range amounts {
		own[i18n.English.Money(m.Amount, m.Currency)] = i18n.From(ctx).Money(m.Amount, m.Currency)
	}
	var pairs []string
	for _, english := range slices.Backward(catalog.Names(own)) { // So ¥1,250,000 is not taken for ¥1,250.
		pairs = append(pairs, english, own[english])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// ErrorText says why o failed. What a person or a tool's author wrote stays in their words.
func ErrorText(ctx context.Context, o *lifecycle.Brief) string {
	if o.ErrorMessage.IsKnown() && o.ErrorMessage.String() == o.Error.Message {
		return Say(ctx, o.ErrorMessage)
	}
	return o.Error.Message
}

// Action is something that can be done to many operations at once.
type Action string

const (
	Approve   Action = "approve"
	Reject    Action = "reject"
	Reconcile Action = "reconcile"
	Cancel    Action = "cancel"
	Settle    Action = "settle"
)

// Words gives the action's name, and the sentence that confirms it. That has no number,
// since a row can be unticked after the page is drawn.
func (a Action) Words(ctx context.Context) (verb, confirm string) {
	switch a {
	case Approve:
		return T(ctx, "Approve"), T(ctx, "Approve the ticked operations")
	case Reject:
		return T(ctx, "Reject"), T(ctx, "Reject the ticked operations")
	case Reconcile:
		return T(ctx, "Reconcile"), T(ctx, "Reconcile the ticked operations")
	case Cancel:
		return T(ctx, "Cancel"), T(ctx, "Cancel the ticked operations")
	default:
		return T(ctx, "Settle"), T(ctx, "Settle the ticked operations")
	}
}

// CommentLabel says who will read the comment, on a single page and in a batch alike.
func (a Action) CommentLabel(ctx context.Context) string {
	switch a {
	case Reject:
		return T(ctx, "Tell the agent why (optional)")
	case Cancel:
		return T(ctx, "Why, for the record")
	default:
		return T(ctx, "Comment, for the record")
	}
}
