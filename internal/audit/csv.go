package audit

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"time"
)

// CSVHeader names the cells of CSVRow. Programs read them by position, so a new one goes last.
var CSVHeader = []string{
	"at", "kind", "actor", "chain", "seq", "state", "note", "evidence", "revision_digest", "hash",
	"tool", "agent", "operation_id", "requester", "summary", "summary_is_of", "comment", "in_name_of", "under",
}

// Subject says what an event is about. A stream's has only the comment.
type Subject struct {
	Tool, Agent, OperationID, Requester string
	// Summary is that of the event's revision.
	Summary string
	Comment string
}

// formulaStart also looks after a semicolon, tab or line break, where a
// spreadsheet that expects another separator would begin a new cell.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ "]*[=+\-@＝＋－＠])`)

// CSVRow returns e as cells that a spreadsheet will not run.
func CSVRow(e Event, s Subject) []string {
	summaryIsOf := ""
	if s.Summary != "" {
		summaryIsOf = "this revision"
	}
	giver, delegation := inNameOf(e)
	cells := []string{
		e.At.UTC().Format(time.RFC3339Nano), e.Kind, e.Actor, e.Chain, strconv.Itoa(e.Seq), e.State, e.Note,
		string(e.Evidence), e.Digest, hex.EncodeToString(e.Hash),
		s.Tool, s.Agent, s.OperationID, s.Requester, s.Summary, summaryIsOf, s.Comment, giver, delegation,
	}
	for i, cell := range cells {
		cells[i] = formulaStart.ReplaceAllString(cell, "$1'$2")
	}
	return cells
}
