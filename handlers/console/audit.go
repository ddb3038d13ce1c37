package console

import (
	"encoding/csv"
	"net/http"
	"time"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/web/auditlog"
	"github.com/countersign/countersign/web/ui"
)

// csvChunk is how many events are read at a time, so that a slow download holds no database connection.
const csvChunk = 2000

func (v *visit) events(cursor, before string, limit int) (history.Log, error) {
	since, until, err := v.period()
	if err != nil {
		return history.Log{}, err
	}
	filter := audit.Filter{
		Kind: v.query("kind"), Actor: v.query("actor"), Chain: idIn(v.query("chain")),
		Since: since, Until: until, Cursor: cursor, Before: before,
	}
	return v.history.Events(v.ctx(), v.viewer, filter, limit)
}

func (v *visit) audit() error {
	actors, err := v.history.Actors(v.ctx(), v.viewer)
	if err != nil {
		return err
	}
	log, problem := v.events(v.query("cursor"), v.query("before"), history.DefaultPageSize)
	if problem != nil && !fault.Is(problem, fault.InvalidRequest) {
		return problem
	}
	return v.showWithProblem(problem, func(f ui.Frame) templ.Component {
		return auditlog.View(auditlog.Page{Frame: f, Log: log, Actors: actors, Query: v.QueryParams()})
	})
}

func (v *visit) auditCSV() error {
	page, err := v.events("", "", csvChunk)
	if err != nil {
		return err
	} else if page.Incomplete {
		return fault.New(fault.InvalidRequest, msg.TooManyToExport(history.MaxPageSize))
	}
	v.Response().Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.Response().Header().Set("Content-Disposition", `attachment; filename="countersign-events.csv"`)
	// Without a byte order mark, Excel does not read UTF-8. Write errors come back from WriteAll.
	_, _ = v.Response().Write([]byte("\xEF\xBB\xBF"))
	out := csv.NewWriter(v.Response())
	_ = out.Write(audit.CSVHeader)
	for {
		var rows [][]string
		for _, e := range page.Events {
			rows = append(rows, audit.CSVRow(e, subjectOf(e, page)))
		}
		_ = http.NewResponseController(v.Response()).SetWriteDeadline(time.Now().Add(time.Minute))
		if err := out.WriteAll(rows); err != nil || page.Next == "" {
			return nil //nolint:nilerr // The reader has hung up.
		}
		page, err = v.events(page.Next, "", csvChunk)
		if err != nil {
			panic(http.ErrAbortHandler) // A short file must not look whole.
		}
	}
}

func subjectOf(e audit.Event, log history.Log) audit.Subject {
	s, o := audit.Subject{Summary: log.Summary(e), Comment: history.EvidenceOf(e).Comment}, log.About[e.Chain]
	if o != nil {
		s.Tool, s.Agent, s.OperationID = o.Tool, o.Agent, o.OperationID
	}
	if o != nil && o.User != nil {
		s.Requester = o.User.Label()
	}
	return s
}
