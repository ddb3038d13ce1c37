package audit

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/pg"
)

// exportLine is an event in an export. The format is released, and a golden test pins it.
type exportLine struct {
	Chain        string         `json:"chain"`
	Seq          int            `json:"seq"`
	At           time.Time      `json:"at"`
	Kind         string         `json:"kind"`
	Actor        string         `json:"actor"`
	State        string         `json:"state,omitzero"`
	Digest       string         `json:"revision_digest,omitzero"`
	Note         string         `json:"note"`
	Evidence     jsontext.Value `json:"evidence,omitzero"`
	EvidenceHash hexBytes       `json:"evidence_hash,omitzero"`
	Prev         hexBytes       `json:"prev,omitzero"`
	Hash         hexBytes       `json:"hash"`
}

func newExportLine(e Event) exportLine {
	return exportLine{
		e.Chain, e.Seq, e.At.UTC(), e.Kind, e.Actor, e.State, e.Digest, e.Note,
		e.Evidence, e.EvidenceHash, e.Prev, e.Hash,
	}
}

func (l exportLine) event() Event {
	return Event{
		Chain: l.Chain, Seq: l.Seq, At: l.At, Kind: l.Kind, Actor: l.Actor, State: l.State, Digest: l.Digest,
		Note: l.Note, Evidence: l.Evidence, EvidenceHash: l.EvidenceHash, Prev: l.Prev, Hash: l.Hash,
	}
}

type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// Trailer is the last line of an export.
type Trailer struct {
	Format int       `json:"format"`
	Events int       `json:"events"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`
	// Digest is SHA-256 over all the lines before this one.
	Digest string `json:"digest"`
}

func digestOf(sum hash.Hash) string { return "sha256:" + hex.EncodeToString(sum.Sum(nil)) }

// Export writes the events from since up to until as JSON Lines, oldest first
// and from one snapshot. A zero time sets no bound.
func Export(ctx context.Context, db pg.DB, to io.Writer, since, until time.Time) (Trailer, error) {
	w, where := newLineWriter(bufio.NewWriter(to)), Filter{Since: since, Until: until}.where()
	type row struct {
		Event
		sealedRow
	}
	query := `SELECT ` + Columns + `, operation AS id, (SELECT record FROM operations WHERE id = operation) AS record
		FROM events` + where.String() + ` ORDER BY at, chain, seq`
	if err := pg.Each(ctx, db, query, where.Args, func(r row) error { return w.Event(r.whole(r.Event)) }); err != nil {
		return Trailer{}, err
	}
	return w.finish(since, until)
}

// lineWriter writes the lines of an export or an archive, and ends them with their Trailer.
type lineWriter struct {
	out    *bufio.Writer
	sum    hash.Hash
	events int
}

func newLineWriter(out *bufio.Writer) *lineWriter { return &lineWriter{out: out, sum: sha256.New()} }

func (w *lineWriter) write(line any) error { return writeLine(io.MultiWriter(w.out, w.sum), line) }

func (w *lineWriter) Event(e Event) error {
	w.events++
	return w.write(newExportLine(e))
}

func (w *lineWriter) finish(since, until time.Time) (Trailer, error) {
	trailer := Trailer{Format: 1, Events: w.events, Since: since, Until: until, Digest: digestOf(w.sum)}
	return trailer, cmp.Or(writeLine(w.out, trailer), w.out.Flush())
}

func writeLine(to io.Writer, value any) error {
	encoded, err := json.Marshal(value, jsontext.PreserveRawStrings(true))
	if err == nil {
		_, err = to.Write(append(encoded, '\n'))
	}
	return err
}
