package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/msg"
)

func TestAForecastIsWhatTheDecisionDoes(t *testing.T) {
	s, lead, outsider := submitted(t, 1), approvals.Voter{Person: firstLead}, approvals.Voter{Person: operator}
	approval, rejection := ForecastApproval(s.Operation, lead), ForecastRejection(s.Operation, lead)
	if approval.After.State != Queued || approval.StopsFollowers || rejection.After.State != Rejected || !rejection.StopsFollowers {
		t.Errorf("the forecasts are %+v and %+v", approval, rejection)
	}
	if ForecastApproval(s.Operation, outsider).After != nil || ForecastRejection(s.Operation, outsider).After != nil {
		t.Error("an outsider's decision is forecast")
	}
	s.reject()
	s.want(Rejected)
	wantRefusal(t, CheckDecide(&s.Brief, lead), msg.CannotBeDecided(Rejected.message()))
}

func TestAProspectSaysWhatALostAnswerWouldLeadTo(t *testing.T) {
	oneAttempt := func(s *story) { s.tool.Budget.Attempts = 1 }
	shortDeadline := func(s *story) { s.tool.Budget.Deadline = time.Minute }
	receipts := func(s *story) { s.tool.HasReceipts = true }
	for name, c := range map[string]struct {
		setUp []func(*story)
		want  Prospect
	}{
		"no contract":       {nil, Prospect{}},
		"a key":             {[]func(*story){withKey}, Prospect{ResendFor: 30 * time.Minute}},
		"a key, one try":    {[]func(*story){withKey, oneAttempt}, Prospect{}},
		"a lookup":          {[]func(*story){withLookup}, Prospect{LooksUp: true, ByMarker: true}},
		"a proof":           {[]func(*story){withConclusiveLookup}, Prospect{LooksUp: true, ByMarker: true, ProvesAbsence: true, SendsAfterProof: true}},
		"a proof, one try":  {[]func(*story){withConclusiveLookup, oneAttempt}, Prospect{LooksUp: true, ByMarker: true, ProvesAbsence: true}},
		"a proof, too late": {[]func(*story){withConclusiveLookup, shortDeadline}, Prospect{LooksUp: true, ByMarker: true, ProvesAbsence: true}},
		"receipts":          {[]func(*story){receipts, shortDeadline}, Prospect{LooksUp: true, Fences: true, ProvesAbsence: true, SendsAfterProof: true}},
	} {
		s := submitted(t, 1, c.setUp...)
		c.want.IsConfigured, c.want.Quiet = true, time.Minute
		if got := ProspectOf(s.Operation, s.tool); got != c.want || ProspectOfTool(s.tool) != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
