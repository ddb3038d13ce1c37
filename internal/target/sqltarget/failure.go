package sqltarget

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// ruleMatch is the error by which an outcome rule rolls a transaction back.
type ruleMatch struct {
	rule  target.OutcomeRule
	reply target.Reply
}

func (m *ruleMatch) Error() string {
	return fmt.Sprintf("the outcome rule `%s` fits", m.rule.When.Source)
}

// failure names the outcome of a transaction that did not end in a confirmed commit.
func (c *Client) failure(call target.Call, err error) target.Answer {
	answer := target.Answer{Outcome: defaultOutcome(call, err), Problem: call.Describe(err), Signal: c.signal(err)}
	if match := matchingRule(call, err); match != nil && answer.Outcome != target.Unknown {
		answer.Outcome, answer.RetryAfter = match.rule.Is, match.reply.WaitOf(match.rule, "")
		answer.Throttle, answer.Message = answer.RetryAfter, match.reply.MessageOf(match.rule)
	}
	if reported := fromServer(err); reported != nil {
		answer.Excerpt = c.credentials.Describe(reported)
	}
	switch {
	case answer.Outcome != target.Refused && answer.Outcome != target.Errored:
	case call.IsRead():
		answer.Why = msg.ReadRefused(reasonFor(err, answer.Problem))
	case answer.Outcome == target.Refused:
		answer.Why = msg.NothingChanged(reasonFor(err, answer.Problem))
	default:
		answer.ReportsError = true
		answer.Excerpt = cmp.Or(answer.Excerpt, answer.Message, answer.Problem)
	}
	answer.TooLarge = errors.Is(err, errTooLarge) || errors.Is(err, target.ErrResultTooLarge)
	return answer
}

// ownRefusal is an error of ours that people meet often, and so can read in their language.
type ownRefusal struct{ why msg.Message }

func (e *ownRefusal) Error() string { return e.why.String() }

func reasonFor(err error, problem string) msg.Message {
	if own, isOwn := errors.AsType[*ownRefusal](err); isOwn {
		return own.why
	} else if limit, isOver := errors.AsType[tooManyRows](err); isOver {
		return msg.OverMaxRows(int(limit))
	}
	return msg.Verbatim(problem)
}

// defaultOutcome rests on one fact: a transaction that got no COMMIT has changed nothing.
func defaultOutcome(call target.Call, err error) target.Outcome {
	switch {
	case errors.Is(err, errCommitUnconfirmed):
		return target.Unknown
	case errors.Is(err, errOtherWrite):
		// Something was written under this ID, so "nothing happened" would mislead. The lookup calls an operator.
		return target.Unknown
	case errors.Is(err, errUnreachable), errors.Is(err, errTooLate):
		return target.NotSent
	case errors.Is(err, errStale):
		return target.Stale
	case isTransient(err), errors.Is(err, errFenced), errors.Is(err, errNotCompared),
		!call.IsRead() && hasCode(err, readOnlyTransaction):
		return target.Retry
	default:
		return target.Refused
	}
}

// matchingRule returns the rule that rolled the transaction back, or that fits the server's error, or nil.
func matchingRule(call target.Call, err error) *ruleMatch {
	if match, ok := errors.AsType[*ruleMatch](err); ok {
		return match
	}
	reported := fromServer(err)
	if reported == nil || errors.Is(err, errUnreachable) || errors.Is(err, errNoReceipts) {
		return nil
	}
	// The rows and their count are null, so a rule about those cannot be evaluated, and does not fit.
	reply := target.NewReply(call)
	reply.Vars["item"] = nil
	reply.Vars["response"] = map[string]any{
		"rows": nil, "count": nil, "sqlstate": reported.code, "constraint": reported.constraint,
	}
	if rule := reply.FirstRule(call.Rules); rule.Is != "" {
		return &ruleMatch{rule: rule, reply: reply}
	}
	return nil
}

var (
	// These two mean that no transaction began.
	errUnreachable = errors.New("cannot connect to the database")
	errTooLate     = errors.New("the time ran out before the transaction could begin")
	// errReadOnly is an outage like any other. It is most often a failover under way.
	errReadOnly = fmt.Errorf("%w for writing: it is a standby, or default_transaction_read_only is on", errUnreachable)

	errConnectionLost = errors.New("the connection to the database was lost")
	errTooLarge       = errors.New("the rows are larger than the target's max_response")
)

// The SQLSTATE codes that are told apart from their class.
const (
	featureNotSupported  = "0A000"
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	readOnlyTransaction  = "25006"
	undefinedTable       = "42P01"
)

// serverError is an error that PostgreSQL itself reported. It leaves out the
// DETAIL, which can quote columns that the tool was never meant to reveal.
type serverError struct{ code, message, constraint string }

func (e *serverError) Error() string { return fmt.Sprintf("%s (SQLSTATE %s)", e.message, e.code) }

// fromServer returns nil unless the server sent err.
func fromServer(err error) *serverError {
	if reply, ok := errors.AsType[*pq.Error](err); ok {
		return &serverError{code: reply.SQLState(), message: reply.Message, constraint: reply.Constraint}
	}
	reported, _ := errors.AsType[*serverError](err)
	return reported
}

// hasCode reports whether the server sent err, with one of these SQLSTATE codes or classes.
func hasCode(err error, prefixes ...string) bool {
	reported := fromServer(err)
	return reported != nil &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(reported.code, prefix) })
}

// isTransient reports whether the same transaction may well succeed later. The classes are
// connections, conflicts, resources, locks and timeouts, shutdowns, and the server's own faults.
func isTransient(err error) bool {
	return errors.Is(err, errUnreachable) || errors.Is(err, errTooLate) || errors.Is(err, errConnectionLost) ||
		hasCode(err, "08", "40", "53", "55006", "55P03", "25P03", "25P04", "57", "58", "XX")
}

// provesRollback reports whether an error in reply to COMMIT shows that nothing was committed: a conflict, or
// a deferred constraint or trigger. Any other could come from a pooler, or after the commit, so the receipt must tell.
func provesRollback(err error) bool {
	return hasCode(err, serializationFailure, deadlockDetected, "22", "23", "P0")
}
