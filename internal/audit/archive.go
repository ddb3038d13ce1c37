package audit

import (
	"bufio"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// An archive is JSON Lines: a header, then for each operation its own line, its revisions and its events, and then a
// Trailer. Events are written as in an export. Archives are kept for years, so the format may only be added to.

const archiveFormat = 1

// ArchiveStream counts each batch that left the database, so that Verify can tell a forged or removed stub.
const ArchiveStream, KindArchived = "database:archives", "archived"

// ArchivedBatch is the evidence of such an event.
type ArchivedBatch struct {
	Operations int `json:"operations"`
}

type archiveHeader struct {
	Archive int       `json:"archive"`
	Before  time.Time `json:"before"`
}

// ArchivedOperation is an operation's row, with its record as it was stored.
type ArchivedOperation struct {
	ID          string         `json:"operation"`
	Agent       string         `json:"agent"`
	OperationID string         `json:"operation_id"`
	Tool        string         `json:"tool"`
	Target      string         `json:"target"`
	Run         string         `json:"run,omitzero"`
	CreatedAt   time.Time      `json:"created_at"`
	State       string         `json:"state"`
	Result      jsontext.Value `json:"result,omitzero"`
	Record      jsontext.Value `json:"record"`
}

// ArchivedRevision follows its operation. It has no content if retention has erased that.
type ArchivedRevision struct {
	Number  int            `json:"revision"`
	Content jsontext.Value `json:"content,omitzero"`
}

type ArchiveWriter struct {
	// Operations counts those written so far.
	Operations int

	*lineWriter
}

// NewArchiveWriter starts the archive of what ended before that time.
func NewArchiveWriter(to io.Writer, before time.Time) (*ArchiveWriter, error) {
	w := &ArchiveWriter{lineWriter: newLineWriter(bufio.NewWriterSize(to, 64<<10))}
	return w, w.write(archiveHeader{Archive: archiveFormat, Before: before.UTC()})
}

// Operation starts an operation. Its revisions and then its events must follow.
func (w *ArchiveWriter) Operation(o ArchivedOperation) error {
	w.Operations++
	return w.write(o)
}

func (w *ArchiveWriter) Revision(r ArchivedRevision) error { return w.write(r) }

// Close ends the archive with its digest.
func (w *ArchiveWriter) Close() error {
	_, err := w.finish(time.Time{}, time.Time{})
	return err
}
