package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/msg"
)

// events returns a chain of two, whose hashes package chain's golden test pins.
func events() []Event {
	at := time.Date(2026, 3, 1, 12, 30, 0, 123456789, time.UTC)
	var head chain.Head
	return []Event{
		head.Append(Event{Chain: "op", At: at, Kind: "submitted", Actor: "agent:helper", State: "pending", Digest: "sha256:00", Message: msg.Submitted}),
		head.Append(Event{Chain: "op", At: at, Kind: "rejected", Actor: "user:u 政策", State: "rejected", Message: msg.Rejected, Evidence: []byte(`{"comment":"No."}`)}),
	}
}

// export writes events as Export does.
func export(t *testing.T, events []Event) string {
	t.Helper()
	var out bytes.Buffer
	for _, e := range events {
		if err := writeLine(&out, newExportLine(e)); err != nil {
			t.Fatal(err)
		}
	}
	sum := sha256.New()
	sum.Write(out.Bytes())
	if err := writeLine(&out, Trailer{Format: 1, Events: len(events), Digest: digestOf(sum)}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// goldenExport is the released format. Exports are kept for years, so it may never change.
const goldenExport = `{"chain":"op","seq":1,"at":"2026-03-01T12:30:00.123456Z","kind":"submitted","actor":"agent:helper","state":"pending","revision_digest":"sha256:00","note":"Submitted.","hash":"32c5d4b9d46b85f79092f1248275be087cffa7327040c6c5af4f84b4a3b360ec"}
{"chain":"op","seq":2,"at":"2026-03-01T12:30:00.123456Z","kind":"rejected","actor":"user:u 政策","state":"rejected","note":"Rejected.","evidence":{"comment":"No."},"evidence_hash":"bf0a47cb913ea37b15fb645fff9476b70a26d416990f8174844eac4add169d03","prev":"32c5d4b9d46b85f79092f1248275be087cffa7327040c6c5af4f84b4a3b360ec","hash":"be5f0ce5a9ef053b5e648349d1918be996da3512dd898a139e27ab48e1a7d327"}
{"format":1,"events":2,"digest":"sha256:27552f9a1bc29dfd24a72942f0bfdf91f0966696b03b555510a200be00cd499a"}
`

func TestTheExportIsTheSameWithAndWithoutMessages(t *testing.T) {
	without := events()
	for i := range without {
		without[i].Message, without[i].StoredMessage = msg.Message{}, nil
	}
	for _, log := range [][]Event{events(), without} {
		if got := export(t, log); got != goldenExport {
			t.Errorf("got\n%swant\n%s", got, goldenExport)
		}
	}
}

func wantProblem(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestVerifyExportFindsChanges(t *testing.T) {
	lines := slices.Collect(strings.Lines(goldenExport))
	for name, c := range map[string]struct{ file, want string }{
		"whole":           {goldenExport, ""},
		"from an editor":  {"\ufeff" + strings.ReplaceAll(goldenExport, "\n", "\r\n"), ""},
		"changed note":    {strings.Replace(goldenExport, "Rejected.", "Approved.", 1), "event 2 was changed"},
		"no trailer":      {lines[0] + lines[1], "cut short"},
		"no first event":  {export(t, events()[1:]), "its first events were removed"},
		"no last event":   {lines[0] + lines[2], "should hold 2 events"},
		"added at an end": {goldenExport + lines[1], "comes after the digest"},
	} {
		x, err := VerifyExport(strings.NewReader(c.file))
		if err != nil {
			t.Fatal(err)
		}
		wantProblem(t, name, x.Err(), c.want)
	}
}

func TestVerifyingAChainFindsChanges(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Event)
		want   string
	}{
		"nothing":          {func(*Event) {}, ""},
		"no message":       {func(e *Event) { e.StoredMessage = nil }, ""},
		"unknown message":  {func(e *Event) { e.StoredMessage = []byte(`{"id":"from_a_later_release"}`) }, ""},
		"changed message":  {func(e *Event) { e.StoredMessage = msg.Approved(1, 1).Encode() }, "the message of event 2 was changed"},
		"changed actor":    {func(e *Event) { e.Actor = "system" }, "event 2 was changed"},
		"changed evidence": {func(e *Event) { e.Evidence = []byte(`{}`) }, "the evidence of event 2 was changed"},
		"removed evidence": {func(e *Event) { e.Evidence = nil }, "not by retention"},
		"rehashed":         {func(e *Event) { e.Prev = nil; e.Hash = e.Sum() }, "does not follow"},
	} {
		log := events()
		c.change(&log[1])
		wantProblem(t, name, verifyChain(log), c.want)
	}
}

func TestAnErasureAccountsForMissingEvidence(t *testing.T) {
	log := events()
	log[1].Evidence = nil
	head := chain.Head{Seq: 2, Hash: log[1].Hash}
	wantProblem(t, "erased", verifyChain(append(log, head.Append(Event{Chain: "op", Kind: chain.Erased, Message: msg.Erased}))), "")
}

func verifyChain(log []Event) error {
	var r Report
	w := chainVerifier{chain: "op"}
	for _, e := range log {
		w.step(&r, e)
	}
	w.checkErasure(&r)
	return r.Err()
}

func TestACSVRowHasTheHeadersCells(t *testing.T) {
	e := events()[1]
	want := []string{"2026-03-01T12:30:00.123456Z", "rejected", "user:u 政策", "op", "2", "rejected", "Rejected.", `{"comment":"No."}`, "", hex.EncodeToString(e.Hash)}
	want = append(want, "refund", "helper", "op-1", "", "'=Refund", "this revision", "No.", "", "")
	subject := Subject{Tool: "refund", Agent: "helper", OperationID: "op-1", Summary: "=Refund", Comment: "No."}
	if got := CSVRow(e, subject); !slices.Equal(got, want) || len(got) != len(CSVHeader) {
		t.Errorf("got %q", got)
	}
}

func TestCSVCellsAreNotFormulas(t *testing.T) {
	for actor, want := range map[string]string{
		"=1+1": "'=1+1", "-1": "'-1", "@a": "'@a", `a; "+1`: `a;' "+1`, "＝1": "'＝1", "a;=1": "a;'=1", "a\n=1": "a\n'=1", "a@example.com": "a@example.com",
	} {
		if got := CSVRow(Event{Actor: actor}, Subject{})[slices.Index(CSVHeader, "actor")]; got != want {
			t.Errorf("%q became %q, want %q", actor, got, want)
		}
	}
}
