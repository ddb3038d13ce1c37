package ops_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// backedUp are the tables that a history with restores changes.
var backedUp = []string{
	"open_operations", "history", "revisions", "operation_events", "stream_events", "streams",
	"history_changes", "history_counts", "targets", "lineage",
}

// backUp copies the database, and the model's own account of it.
func (h *world) backUp() {
	h.copyTables(backedUp)
	h.backup = cloneIntents(h.intents)
}

func (h *world) copyTables(tables []string) {
	h.must(h.executor.Store.NoteAlive(h.ctx))
	var script string
	for _, table := range tables {
		script += fmt.Sprintf(`DROP TABLE IF EXISTS backup_%[1]s; CREATE TABLE backup_%[1]s AS SELECT * FROM %[1]s %s;`, table, h.ofThisHistory(table))
	}
	err := h.db.AdHoc().Exec(h.ctx, script)
	h.must(err)
}

// ofThisHistory leaves alone the events of earlier histories, which are many.
func (*world) ofThisHistory(table string) string {
	if table != "operation_events" {
		return ""
	}
	return `WHERE at >= (SELECT min(created_at) FROM operations)`
}

func (h *world) putTablesBack(tables []string) {
	script := `SET LOCAL session_replication_role = replica; DELETE FROM operation_events ` + h.ofThisHistory("operation_events") + `;`
	for _, table := range tables {
		if table != "operation_events" {
			script += `DELETE FROM ` + table + `;`
		}
		script += fmt.Sprintf(`INSERT INTO %[1]s SELECT * FROM backup_%[1]s;`, table)
	}
	err := h.db.AdHoc().Exec(h.ctx, script)
	h.must(err)
}

// restore goes back to the backup. The target keeps all that it has got, and the agent will replay what was forgotten whole.
func (h *world) restore() {
	h.putTablesBack(backedUp)
	for _, in := range h.intents {
		if !slices.ContainsFunc(h.backup, func(kept *intent) bool { return kept.op.OperationID == in.op.OperationID }) {
			h.forgotten = append(h.forgotten, in)
		}
	}
	h.intents, h.claimed, h.unrecorded, h.hasIncident = cloneIntents(h.backup), nil, nil, true
	h.must(h.executor.NoticeMove(h.ctx, true))
	for _, in := range h.intents {
		in.account = firstTarget
		if !in.op.State.Final() {
			in.approvals, in.need = map[string]map[string]bool{}, max(in.need, 1) // A cancel may have been forgotten.
		}
		h.reachIf(in.op.State.Waiting() && h.target.look(in.op.Marker).effects > 0, forgottenSend)
	}
}

func cloneIntents(intents []*intent) (clones []*intent) {
	for _, in := range intents {
		c := *in
		c.pages, c.events, c.acknowledged, c.twins, c.approvals = slices.Clip(c.pages), slices.Clip(c.events), maps.Clone(c.acknowledged), map[*intent]bool{}, maps.Clone(c.approvals)
		for digest, people := range c.approvals {
			c.approvals[digest] = maps.Clone(people)
		}
		clones = append(clones, &c)
	}
	return append([]*intent{}, clones...)
}

func (h *world) replayForgotten() {
	was := takeOne(h, "forgotten", &h.forgotten)
	o, arrival, err := h.submitNew(was.submitted)
	h.must(err)
	h.require(arrival == ops.Created && o.Marker == was.op.Marker, 3, was, "its replay has another marker")
	h.reachIf(h.target.look(o.Marker).effects > 0, forgottenWhole)
	h.add(was.submitted, o, was.content)
}

// wouldRepeat is what an honest approver finds, who is told to look at the target first.
func (h *world) wouldRepeat(in *intent) bool {
	truth := h.target.look(in.op.Marker)
	h.reachIf(in.op.IsGuardedBy(lifecycle.ByPerson), personWasTold)
	return in.op.IsGuardedBy(lifecycle.ByPerson) && truth.effects+truth.onTheWay > 0
}
