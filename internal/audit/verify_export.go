package audit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/pg"
)

// maxLine is far above the largest event.
const maxLine = 16 << 20

// Exported is an export that has been read and checked.
type Exported struct {
	Report
	Trailer Trailer

	verifiers map[string]*chainVerifier
	// partialChains are the chains that do not begin with their first event.
	partialChains []string
}

// VerifyExport checks an export by itself. Its digest proves something only when compared with one kept elsewhere.
func VerifyExport(from io.Reader) (*Exported, error) {
	x, sum := &Exported{verifiers: map[string]*chainVerifier{}}, sha256.New()
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		var l exportLine
		var trailer Trailer
		switch text := bytes.TrimSpace(jsondata.TrimBOM(lines.Bytes())); {
		case len(text) == 0:
		case x.Trailer.Digest != "":
			x.addProblem("line %d comes after the digest", number)
		case json.Unmarshal(text, &l, json.RejectUnknownMembers(true)) == nil:
			sum.Write(text)
			sum.Write([]byte{'\n'})
			x.addEvent(l.event())
		case json.Unmarshal(text, &trailer, json.RejectUnknownMembers(true)) == nil && trailer.Digest != "":
			x.Trailer = trailer
		default:
			x.addProblem("line %d is neither an event nor the digest", number)
		}
	}
	x.checkEnd(digestOf(sum))
	return x, lines.Err()
}

func (x *Exported) addEvent(e Event) {
	w := x.verifiers[e.Chain]
	if w == nil {
		w = &chainVerifier{chain: e.Chain}
		x.verifiers[e.Chain] = w
		if e.Seq > 1 {
			w.Head = chain.Head{Seq: e.Seq - 1, Hash: e.Prev}
			x.partialChains = append(x.partialChains, e.Chain)
		}
		x.Chains++
	}
	w.step(&x.Report, e)
}

// checkTrailer follows the last line of a file, whose earlier lines have that digest.
func (r *Report) checkTrailer(trailer Trailer, digest string) {
	switch {
	case trailer.Digest == "":
		r.addProblem("the file does not end with its digest, so it was cut short")
	case trailer.Events != r.Events:
		r.addProblem("the file should hold %d events, and holds %d", trailer.Events, r.Events)
	case trailer.Digest != digest:
		r.addProblem("the lines do not match the digest, so one was changed or reordered")
	}
}

func (x *Exported) checkEnd(digest string) {
	x.checkTrailer(x.Trailer, digest)
	for _, chain := range x.partialChains {
		if x.Trailer.Since.IsZero() {
			x.addProblem("%s: its first events were removed", chain)
		}
	}
	for _, chain := range slices.Sorted(maps.Keys(x.verifiers)) {
		if x.Trailer.Until.IsZero() { // Otherwise the erasure may lie beyond the export.
			x.verifiers[chain].checkErasure(&x.Report)
		}
	}
}

// Compare checks that the database still holds the export's last event of each
// chain. With Verify, that shows a chain which was rewritten or removed whole.
func (x *Exported) Compare(ctx context.Context, db pg.DB) error {
	for chains := range slices.Chunk(slices.Sorted(maps.Keys(x.verifiers)), 1000) {
		var heads []ChainHead
		for _, name := range chains {
			heads = append(heads, ChainHead{name, x.verifiers[name].Head})
		}
		if err := x.CompareHeads(ctx, db, heads); err != nil {
			return err
		}
	}
	return nil
}
