package web

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Count writes "1 approval" or "2 approvals", in English, for the command line.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func capitalized(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func anyOf(ctx context.Context, groups []string) string {
	if len(groups) == 0 {
		return tr(ctx, "nobody (no group is configured)")
	}
	return strings.ReplaceAll(i18n.From(ctx).AnyOf(groups...), "email:", "")
}

func listOf(ctx context.Context, names []string) string { return i18n.From(ctx).List(names...) }

func actorName(actor string) string {
	if actor == chain.System {
		return audit.SystemName
	}
	return identity.ActorLabel(actor)
}

// stateName is for use inside a sentence.
func stateName(ctx context.Context, state lifecycle.State) string {
	return say(ctx, msg.State(string(state)))
}

func stateLabel(ctx context.Context, state lifecycle.State) string {
	return capitalized(stateName(ctx, state))
}

// tone is the class that colours a state. The word is always shown beside it.
func tone(state lifecycle.State) string {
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
