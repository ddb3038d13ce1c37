package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
)

func TestDatabaseRefusesToChangeEvents(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	finishApproved(sys, "ask", "Fine")
	before := runExport(sys)

	for _, statement := range []string{
		`UPDATE stream_events SET actor = 'other'`, `UPDATE stream_events SET evidence = NULL`, `DELETE FROM stream_events`, `TRUNCATE stream_events`,
		`UPDATE operation_events SET actor = 'other'`, `DELETE FROM operation_events`, `TRUNCATE operation_events`,
	} {
		_, err := sys.DB().Exec(statement)
		wantPhrase(t, fmt.Sprint(statement, ": ", err), "append-only")
	}

	if after := runExport(sys); after.text != before.text {
		t.Errorf("the log has become:\n%s", after.text)
	}
}

func TestVerifyNoticesTamperingInTheDatabase(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	op := finishApproved(sys, "ask", "Fine")
	kept := saveFile(t, runExport(sys).text)
	sys.Replica.Stop()
	wantProblem := func(problem string) { wantPhrase(t, sys.Command("audit", "verify").Fails(), op.ID+": "+problem) }

	type events = []audit.Event
	for _, c := range []struct {
		problem string
		tamper  func(events) events
	}{
		{"event 2 was changed", func(e events) events { e[1].Actor = "other"; return e }},
		{"event 1 was changed", func(e events) events { e[0].At = e[0].At.Add(time.Microsecond); return e }},
		{"the evidence of event 2 was changed", func(e events) events { e[1].Evidence = []byte(`{"comment":"No"}`); return e }},
		{"the evidence of event 2 was removed", func(e events) events { e[1].Evidence = nil; return e }},
		{"event 2 stands where event 1 should", func(e events) events { return e[1:] }},
		{"event 3 stands where event 2 should", func(e events) events { return slices.Delete(e, 1, 2) }},
		{"should end with event", func(e events) events { return e[:len(e)-1] }},
		{"should end with event", func(events) events { return nil }},
		{"event 2 was changed or moved", func(e events) events { e[1], e[2] = e[2], e[1]; e[1].Seq, e[2].Seq = 2, 3; return e }},
		{"should end with event", func(e events) events { // With every hash made anew.
			var head chain.Head
			e[1].Note = "Nothing happened."
			for i := range e {
				e[i] = head.Append(e[i])
			}
			return e
		}},
	} {
		repair := sys.EditRecord(op.ID, func(r *harness.Record) { r.Events = c.tamper(r.Events) })
		wantProblem(c.problem)
		repair()
	}
	sys.Tamper(`ALTER TABLE operation_events DISABLE TRIGGER USER; ALTER TABLE stream_events DISABLE TRIGGER USER;
		CREATE TABLE listed AS TABLE operation_events; CREATE TABLE intact AS TABLE history`)
	for statement, problem := range map[string]string{
		`UPDATE operation_events SET actor = 'other' WHERE seq = 2`:                    "the list of its events was changed",
		`DELETE FROM operation_events WHERE seq = 2`:                                   "the list of its events was changed",
		`UPDATE history SET record = set_byte(record, 99, 255 - get_byte(record, 99))`: "its record and events cannot be read",
		`DELETE FROM history`: "has events, but what they are about was removed",
	} {
		sys.Tamper(statement)
		wantProblem(problem)
		sys.Tamper(`DELETE FROM operation_events; INSERT INTO operation_events TABLE listed; DELETE FROM history; INSERT INTO history TABLE intact`)
	}
	sys.Command("audit", "verify", "--file", kept, "--compare").Succeeds()

	sys.Tamper(`DELETE FROM streams WHERE chain = 'agent:helper'`)
	wantPhrase(t, sys.Command("audit", "verify").Fails(), "agent:helper: has events")
	// A chain that is gone with its head shows only beside an earlier export.
	sys.Tamper(`DELETE FROM stream_events WHERE chain = 'agent:helper'`)
	sys.Command("audit", "verify").Succeeds()
	wantPhrase(t, sys.Command("audit", "verify", "--file", kept, "--compare").Fails(), "agent:helper: the database no longer holds")
	wantPhrase(t, sys.Command("audit", "verify", "--compare").Fails(), "need --file")
}

func TestVerifyNoticesTamperingInAFile(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	op := finishApproved(sys, "ask", "Fine")
	file := runExport(sys)
	line := func(seq int) string {
		return file.lines[slices.IndexFunc(file.events, func(e exportLine) bool { return e.Chain == op.ID && e.Seq == seq })]
	}
	edit := func(pairs ...string) string {
		return strings.NewReplacer(pairs...).Replace(strings.Join(file.lines, ""))
	}
	// seal gives edited lines a digest that fits them.
	seal := func(lines string) string {
		return lines + fmt.Sprintf(`{"format":1,"events":%d,"digest":"sha256:%s"}`, strings.Count(lines, "\n"), sha256Hex(lines))
	}

	for fault, lines := range map[string]string{
		"event 2 was changed":                 edit(line(2), strings.Replace(line(2), "user:", "user:x", 1)),
		"the evidence of event 2 was changed": edit("Fine", "No"),
		"the evidence of event 2 was removed": edit(`"evidence":{"comment":"Fine"},`, ""),
		"its first events were removed":       edit(line(1), ""),
		"event 3 stands where event 2 should": edit(line(2), ""),
		"removed or reordered":                edit(line(2), line(3), line(3), line(2)),
	} {
		wantPhrase(t, verifyFile(t, lines+file.trailer).Fails(), fault)
		wantPhrase(t, verifyFile(t, seal(lines)).Fails(), fault)
	}
	shortened := edit(line(len(sys.Events(op))), "")
	for fault, text := range map[string]string{
		"should hold":                  shortened + file.trailer,
		"do not match the digest":      edit(file.lines[0], line(1), line(1), file.lines[0]) + file.trailer,
		"cut short":                    edit(),
		"does not end with its digest": "",
		"comes after the digest":       file.text + line(1),
		"line 1 is neither":            "junk\n" + file.text,
		"line 2 is neither":            edit(file.lines[0], file.lines[0]+`{"format":1}`+"\n") + file.trailer,
	} {
		wantPhrase(t, verifyFile(t, text).Fails(), fault)
	}
	// A last event that is gone under a new digest shows only beside the kept one.
	verifyFile(t, seal(shortened)).Succeeds()
	wantPhrase(t, verifyFile(t, seal(shortened), "--digest", file.digest).Fails(), "not the one that was kept")
	verifyFile(t, file.text, "--digest", strings.TrimPrefix(file.digest, "sha256:")).Succeeds()
}
