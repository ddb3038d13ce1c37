package audit

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
)

// maxProblems is how many problems a report lists. The rest are counted.
const maxProblems = 20

type Report struct {
	Events, Chains int
	// Archived counts the operations whose chains have left the database for an archive.
	Archived     int
	problems     []string
	moreProblems int
}

// Err lists the problems, or returns nil if there are none.
func (r *Report) Err() error {
	if len(r.problems) == 0 {
		return nil
	}
	list := strings.Join(r.problems, "\n  ")
	if r.moreProblems > 0 {
		list += fmt.Sprintf("\n  and %d more", r.moreProblems)
	}
	return fmt.Errorf("the event log does not verify:\n  %s", list)
}

func (r *Report) addProblem(format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.problems = append(r.problems, fmt.Sprintf(format, args...))
	} else {
		r.moreProblems++
	}
}

// chainVerifier checks the events of one chain, in order. Its Head is the last event seen.
type chainVerifier struct {
	chain.Head
	chain string
	// missingEvidence is the number of the latest event whose evidence is gone. An erasure event resets it to 0.
	missingEvidence int
}

func (w *chainVerifier) step(r *Report, e Event) {
	r.Events++
	switch {
	case !bytes.Equal(e.Sum(), e.Hash):
		r.addProblem("%s: event %d was changed or moved", e.Chain, e.Seq)
	case e.Evidence != nil && !bytes.Equal(hashOfEvidence(e), e.EvidenceHash):
		r.addProblem("%s: the evidence of event %d was changed", e.Chain, e.Seq)
	case !e.MessageMatchesNote():
		r.addProblem("%s: the message of event %d was changed", e.Chain, e.Seq)
	case e.Seq != w.Seq+1:
		r.addProblem("%s: event %d stands where event %d should, so one was removed or reordered", e.Chain, e.Seq,
			w.Seq+1)
	case !bytes.Equal(e.Prev, w.Hash):
		r.addProblem("%s: event %d does not follow from the one before, so one of them was changed", e.Chain, e.Seq)
	}
	if e.Kind == chain.Erased {
		w.missingEvidence = 0
	} else if e.Evidence == nil && e.EvidenceHash != nil {
		w.missingEvidence = e.Seq
	}
	w.Head = chain.Head{Seq: e.Seq, At: e.At, Hash: e.Hash}
}

// checkEnd follows the last event of a chain that should end with head.
func (w *chainVerifier) checkEnd(r *Report, head chain.Head) {
	if head.Seq != w.Seq || !bytes.Equal(head.Hash, w.Hash) {
		r.addProblem("%s: should end with event %d, and the last one was removed or changed", w.chain, head.Seq)
	}
	w.checkErasure(r)
}

func (w *chainVerifier) checkErasure(r *Report) {
	if w.missingEvidence > 0 {
		r.addProblem("%s: the evidence of event %d was removed, and not by retention", w.chain, w.missingEvidence)
	}
}

// Verify checks every chain in the database against its head, in one snapshot.
func Verify(ctx context.Context, db pg.DB) (*Report, error) {
	// The rows of each chain are followed by its end: a stream's head, or an operation's sealed record.
	type row struct {
		Event
		sealedRow
		InStream, IsEnd bool
	}
	const blank = `'epoch', '', '', '', '', '', NULL, NULL, NULL`
	r, w := &Report{}, chainVerifier{}
	var listed []Event
	reportMissingEnd := func() {
		if w.chain != "" {
			r.addProblem("%s: has events, but what they are about was removed", w.chain)
		}
	}
	err := pg.Each(ctx, db, `
		SELECT `+Columns+`, in_stream, false AS is_end, NULL::uuid AS id, NULL::bytea AS record FROM events
		UNION ALL SELECT chain, seq, `+blank+`, hash, NULL, true, true, NULL, NULL FROM streams
		UNION ALL SELECT id::text, 0, `+blank+`, NULL, NULL, false, true, id, record FROM operations
		ORDER BY chain, is_end, seq`, nil, func(e row) error {
		if e.Chain != w.chain {
			reportMissingEnd()
			w, listed = chainVerifier{chain: e.Chain}, nil
			r.Chains++
		}
		switch {
		case e.InStream && e.IsEnd:
			w.checkEnd(r, chain.Head{Seq: e.Seq, Hash: e.Hash})
		case e.InStream:
			w.step(r, e.Event)
		case e.IsEnd:
			w.checkSealed(r, e.sealedRow, listed)
		default:
			listed = append(listed, e.Event)
		}
		if e.IsEnd {
			w = chainVerifier{}
		}
		return nil
	})
	if err != nil {
		return r, err
	}
	reportMissingEnd()
	return r, r.checkStubs(ctx, db)
}

// checkSealed checks an operation's whole chain, and that the audit page lists just those events.
func (w *chainVerifier) checkSealed(r *Report, row sealedRow, listed []Event) {
	var record struct {
		Head chain.Head `json:"head"`
	}
	encoded, events, err := row.open()
	if err != nil || json.Unmarshal(encoded, &record) != nil {
		r.addProblem("%s: its record and events cannot be read, so they were changed", w.chain)
		return
	}
	for _, e := range events {
		w.step(r, e)
	}
	w.checkEnd(r, record.Head)
	isListedAs := func(e, as Event) bool {
		return e.Seq == as.Seq && e.At.Equal(as.At) && e.Kind == as.Kind && e.Actor == as.Actor &&
			listedNote(e) == as.Note
	}
	if !slices.EqualFunc(events, listed, isListedAs) {
		r.addProblem("%s: the list of its events was changed, or one was removed from it", w.chain)
	}
}
