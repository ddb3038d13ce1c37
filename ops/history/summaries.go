package history

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/pg"
)

// revisionHead is how much of a stored revision is read for its digest and its summary, which come before its content.
const revisionHead = 8 << 10

// Summary returns what e's operation said when e was logged. It is empty for a stream's event, and once retention has erased it.
func (log Log) Summary(e audit.Event) string {
	o := log.About[e.Chain]
	switch {
	case o == nil:
		return ""
	case o.Digest == e.Digest:
		return o.Summary
	default:
		return log.earlier[e.Digest]
	}
}

// earlierSummaries returns, by their digests, those of the revisions that log's events are about, and that have since been replaced.
func (r *Reports) earlierSummaries(ctx context.Context, log Log) (map[string]string, error) {
	wanted, summaries := pg.NewColumns(2), map[string]string{}
	for _, e := range log.Events {
		_, isListed := summaries[e.Digest]
		if o := log.About[e.Chain]; o != nil && o.Digest != e.Digest && !isListed {
			wanted.Add(o.ID, e.Digest)
			summaries[e.Digest] = ""
		}
	}
	if wanted.Empty() {
		return nil, nil
	}
	var rows []struct {
		Digest string `db:"digest"`
		Tool   string `db:"tool"`
		Head   []byte `db:"head"`
	}
	err := r.db.Select(ctx, &rows, `
		SELECT digest, o.tool, head FROM unnest($1::uuid[], $2::text[]) AS wanted(id, digest) JOIN operations o USING (id), LATERAL (
			SELECT substring(content FOR $3) AS head, number FROM revisions WHERE operation = wanted.id) AS r
		WHERE position(convert_to('"digest":"' || digest || '"', 'UTF8') IN head) > 0
		ORDER BY number DESC`, append(pg.Args(wanted), revisionHead)...)
	for _, row := range rows {
		summaries[row.Digest] = summaryIn(row.Head, row.Tool) // The earliest comes last. A later one's parameters can only quote the digest.
	}
	return summaries, err
}

// summaryIn reads the start of a stored revision. One from a release that kept no summary is told by its tool and its parameters.
func summaryIn(head []byte, tool string) string {
	members := map[string]jsontext.Value{}
	decoder := jsontext.NewDecoder(bytes.NewReader(head))
	_, _ = decoder.ReadToken() // An error shows again below.
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			break // The head ends here.
		}
		name := token.String()
		value, _ := decoder.ReadValue()
		members[name] = value.Clone()
	}
	var summary string
	if json.Unmarshal(members["summary"], &summary) == nil {
		return summary
	}
	return strings.TrimSpace(tool + " " + string(members["params"]))
}
