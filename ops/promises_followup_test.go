package ops_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// toolWithJobs is polled after a 202. toolWithUndo is confirmed, and is its own undo.
const toolWithJobs, toolWithUndo = "job", "checked"

// ignoredTitle is one that the target takes, and does not show.
const ignoredTitle = "b"

const (
	poll    = `poll: {for: 30m, outcomes: [{when: item.status == "done", is: applied}, {when: item.status == "failed", is: refused}]}`
	confirm = `confirm: {request: {path: "/titles/{{ op.marker }}"}, check: item.title == params.title}`
	undo    = `undo: {tool: checked, params: {title: "not {{ params.title }}", need: "{{ params.need }}"}}`
)

func (c receiptsClient) Poll(ctx context.Context, call target.Call, job jsontext.Value) target.Answer {
	poller, _ := c.Client.(target.Poller)
	return poller.Poll(ctx, call, job)
}

// readJob reports as failed any job that the account does not have, since that ID may be another's there.
func (m *modelTarget) readJob(account, key string) string {
	status := "failed"
	if slices.ContainsFunc(m.toLand, func(w write) bool { return w.accepted && w.account == account && w.key == key }) {
		status = "running"
	} else if m.accounts[account].doneJobs[key] {
		status = "done"
	}
	return fmt.Sprintf(`{"status":%q}`, status)
}

func (m *modelTarget) readTitle(account, marker string) (status int, body string) {
	title, isStored := m.accounts[account].titles[marker]
	if !isStored {
		return http.StatusNotFound, "{}"
	} else if title == ignoredTitle {
		title = "as it was"
	}
	return http.StatusOK, fmt.Sprintf(`{"title":%q}`, title)
}

// failJob ends the accepted writes of an operation with no effect, and frees their key.
func (h *world) failJob(in *intent) {
	m := h.target
	m.with(func() {
		m.toLand = slices.DeleteFunc(m.toLand, func(w write) bool {
			fails := w.accepted && w.marker == in.op.Marker
			if fails {
				delete(m.accounts[w.account].keys, w.key)
			}
			return fails
		})
	})
}

func (h *world) readBack(j job) {
	view := oneOf(h, "view", h.theme.views...)
	h.t.Log("confirm", j.work.Op.OperationID, view)
	h.target.beginReading(view)
	h.must(j.by.executor.Dispatcher.Confirm(h.ctx, j.work))
	h.target.endReading()
}

func (h *world) checkConfirmed(in *intent, o *lifecycle.Operation) {
	if confirmed := o.Confirmed(); confirmed != nil {
		h.require(o.State == lifecycle.Succeeded && *confirmed == (in.content.title != ignoredTitle), 4, in, "it is %s, and confirmed is %t", o.State, *confirmed)
	}
	h.require(!o.IsConfirming() || !o.DueAt.IsZero(), 5, in, "its check is still to come, and is never due")
}

// askForUndo asks as the agent or as an operator, whatever the operation's state.
func (h *world) askForUndo(first *intent) {
	standing := slices.IndexFunc(h.intents, func(in *intent) bool {
		return in.undoes == first && (!in.op.State.Final() || in.op.Effect() != lifecycle.EffectNone)
	})
	var o *lifecycle.Operation
	var err error
	if oneOf(h, "by the agent", true, true, false) {
		o, _, err = h.service.UndoForAgent(h.ctx, agent, first.op.OperationID, ops.UndoAsked{})
	} else if id, refusal := h.service.Undo(h.ctx, h.operator(), first.op.ID, ops.PersonsUndo{}); refusal == nil {
		o, err = h.service.History.Get(h.operator(), id)
	} else {
		err = refusal
	}
	switch {
	case !h.accepted(err):
		h.reachIf(first.op.Effect() == lifecycle.EffectUnknown, undoOfUnknownRefused)
	case standing >= 0:
		h.require(o.ID == h.intents[standing].op.ID, 3, first, "it has a second undo, beside one that is %s", h.intents[standing].op.State)
		h.reach(undoRepeated)
	default:
		h.require(first.op.State == lifecycle.Succeeded, 1, first, "it is %s, and got an undo", first.op.State)
		h.require(first.account == h.settings.target, 2, first, "it was applied in the account %s, and is to be undone in another", first.account)
		h.reachIf(slices.ContainsFunc(h.intents, func(in *intent) bool { return in.undoes == first }), undoAskedAnew)
		h.add(lifecycle.Intent{}, o, content{"not " + first.content.title, first.content.need})
		h.intentOf(o).undoes = first
		first.acknowledged["undo_asked"]++
	}
}
