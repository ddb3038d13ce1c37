package audit_test

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func downloadCSV(t *testing.T, visitor *harness.Visitor, path string) [][]string {
	t.Helper()
	body, marked := strings.CutPrefix(visitor.Get(path).Want(http.StatusOK).Body, "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(body)).ReadAll()
	if err != nil || !marked || rows[0][0] != "at" {
		t.Fatalf("not a CSV file with a byte order mark and a header (%v): %.300s", err, body)
	}
	return rows[1:]
}

func TestAuditorBrowsesAndDownloadsWhatPassesTheFilters(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	auditor, op := sys.SignIn(harness.Auditor), finishApproved(sys, "ask", "Fine")
	middle := runExport(sys).events
	at := middle[len(middle)-1].At
	// More than one read of a download, and all at one instant, so that the cursor must break ties.
	sys.Tamper(`INSERT INTO stream_events (chain, seq, at, kind, actor, state, digest, note, hash)
		SELECT 'filler: ' || n % 40, n, '2020-01-01', 'filler', 'system', '', '', 'Filler ' || n, '' FROM generate_series(1, 2400) n`)
	notes := map[string]string{}
	for _, e := range runExport(sys).events {
		notes[e.Chain+strconv.Itoa(e.Seq)] = e.Note
	}

	for query, where := range map[string]string{
		"chain=" + op.ID:                  "chain = '" + op.ID + "'",
		"chain=" + strings.ToUpper(op.ID): "chain = '" + op.ID + "'",
		"chain=filler:+7":                 "chain = 'filler: 7'",
		"kind=signed_in":                  "kind = 'signed_in'",
		"kind=signed_in&actor=AUDIT":      "kind = 'signed_in' AND actor LIKE 'user:auditor%'",
		"actor=%25%00%ff":                 "false",
		"since=2021-01-01&until=" + at.Format(time.RFC3339Nano): "kind <> 'filler' AND at < '" + at.Format(time.RFC3339Nano) + "'",
	} {
		var want, shown, saved []string
		if err := sys.DB().Select(&want, `SELECT chain || seq FROM events WHERE `+where+` ORDER BY at DESC, chain DESC, seq DESC`); err != nil {
			t.Fatal(err)
		}
		for i, event := range want {
			want[i] = notes[event]
		}
		pages := auditor.Pages("/audit?" + query)
		for _, page := range pages {
			shown = append(shown, page.Texts(".rows .row-main > p:not([class]):not(:has(strong))")...)
		}
		download := pages[len(pages)-1].FormAt(`button[formaction="/audit.csv"]`)
		for _, row := range downloadCSV(t, auditor, download.Action+"?"+download.Fields.Encode()) {
			saved = append(saved, row[6])
		}
		if !slices.Equal(shown, want) || !slices.Equal(saved, want) {
			t.Errorf("%s shows %q and saves %q, want %q", query, shown, saved, want)
		}
	}
	if rows, stored := downloadCSV(t, auditor, "/audit.csv"), sys.Count(`SELECT count(*) FROM events`); len(rows) != stored {
		t.Errorf("the download has %d of %d events", len(rows), stored)
	}
	for _, path := range []string{"/audit?cursor=x", "/audit?since=soon", "/audit.csv?until=soon"} {
		if text := auditor.Get(path).Want(http.StatusBadRequest).Text(); strings.Contains(text, "No events") {
			t.Errorf("%s looked for nothing, yet says: %s", path, text)
		}
	}
}

func TestDownloadHasNoCellThatASpreadsheetWouldRun(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	operator := sys.SignIn(harness.Operator)
	operator.Get("/targets").Form("helpdesk/pause").Set("comment", "a;=1+1").Submit().Want(http.StatusSeeOther)
	wantPhrase(t, downloadCSV(t, operator, "/audit.csv?kind=paused")[0][7], "a;'=1+1")

	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A1": "'@A1", " =1": "' =1", "\t=1": "\t'=1", "＝1": "'＝1", "a\n=1": "a\n'=1", `a, "b" - c`: `a, "b" - c`,
	} {
		if _, err := sys.DB().Exec(`INSERT INTO stream_events (chain, seq, at, kind, actor, state, digest, note, hash)
			VALUES ($1, 1, clock_timestamp(), 'cell', $1, '', '', $1, '')`, cell); err != nil {
			t.Fatal(err)
		}
		if row := downloadCSV(t, operator, "/audit.csv?kind=cell")[0]; row[2] != want || row[3] != want || row[6] != want {
			t.Errorf("%q became %q, want %q", cell, row, want)
		}
	}
}
