package lifecycle

import (
	"testing"
	"time"
)

var asked, other = []byte("asked"), []byte("other")

// earlier returns an equal write over MCP that reached its state that long ago.
func earlier(state State, age time.Duration, changes ...func(*EarlierWrite)) EarlierWrite {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	e := EarlierWrite{Brief: &Brief{}}
	e.State, e.Now, e.Since = state, now, now.Add(-age)
	e.Fingerprint, e.IsTracked, e.Attempts = asked, true, []Attempt{{AccountHash: "here"}}
	for _, change := range changes {
		change(&e)
	}
	return e
}

func fetched(e *EarlierWrite)       { e.WasFetched = true }
func givenToCaller(e *EarlierWrite) { e.WasFetched, e.WasGivenToCaller = true, true }
func makerWrote(e *EarlierWrite)    { e.MakerWroteSince = true }
func callerWrote(e *EarlierWrite)   { e.CallerWroteSince = true }
func overwritten(e *EarlierWrite)   { e.IsOverwritten = true }
func callers(e *EarlierWrite)       { e.IsCallers = true }
func byPerson(e *EarlierWrite)      { e.CancelledByPerson = true }
func amendedAway(e *EarlierWrite)   { e.Fingerprint = other }
func editedAway(e *EarlierWrite)    { e.Fingerprint, e.Edited, e.EditedFrom = other, true, asked }
func untracked(e *EarlierWrite)     { e.IsTracked = false }
func amendedThenEdited(e *EarlierWrite) {
	e.Fingerprint, e.Edited, e.EditedFrom = other, true, []byte("amended")
}

func undo(state State) func(*EarlierWrite) {
	return func(e *EarlierWrite) { e.Undo = &Operation{Brief: Brief{State: state}} }
}

func TestOnlyAWriteThatStandsOrWasRefusedBearsOnACall(t *testing.T) {
	call := EqualCall{Fingerprint: asked, AccountHash: "here"}
	for _, state := range States {
		want := !state.Final() || state == Succeeded || state == Abandoned || state == Rejected
		if got := call.CouldRepeat(earlier(state, 0).Brief); got != want {
			t.Errorf("one that is %s: got %t", state, got)
		}
	}
	if !call.CouldRepeat(earlier(Cancelled, 0, byPerson).Brief) {
		t.Error("a person's cancel does not count as a rejection")
	}
	call.AccountHash = "elsewhere"
	if call.CouldRepeat(earlier(Succeeded, 0).Brief) || !call.CouldRepeat(earlier(Rejected, 0).Brief) {
		t.Error("once the tool writes elsewhere, a write that was sent is not equal, and a rejection still stands")
	}
}

func TestAPollDoesNotGetASuccessThatAnotherConversationTookMeanwhile(t *testing.T) {
	for name, c := range map[string]struct {
		earlier EarlierWrite
		want    Handling
	}{
		"its maker has gone":       {earlier(Succeeded, 0), AsPoll},
		"its maker took it":        {earlier(Succeeded, 0, fetched), AsNotSent},
		"its maker took the error": {earlier(Errored, 0, fetched), AsNotSent},
		"the caller took it":       {earlier(Succeeded, 0, givenToCaller), AsPoll},
		"it was rejected":          {earlier(Rejected, 0, fetched), AsPoll},
	} {
		if got := c.earlier.JudgePollAgain(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAnEqualCallOverMCP(t *testing.T) {
	const window = 10 * time.Minute
	for name, c := range map[string]struct {
		earlier                   EarlierWrite
		withPerson, withoutPerson Handling
	}{
		"it still waits":                      {earlier(Pending, 48*time.Hour), AsPoll, AsPoll},
		"its outcome was never given":         {earlier(Succeeded, time.Minute), AsPoll, AsPoll},
		"the same, past the window":           {earlier(Succeeded, time.Hour-1), AsPoll, AsPoll},
		"the same, past the hour":             {earlier(Succeeded, time.Hour), AsNew, AsNew},
		"its rejection was never given":       {earlier(Rejected, time.Minute), AsPoll, AsPoll},
		"an approver edited it":               {earlier(Succeeded, 0, editedAway), AsPoll, AsPoll},
		"another conversation overwrote it":   {earlier(Succeeded, 0, overwritten), AsNotSent, AsNotSent},
		"the same, asked by its maker":        {earlier(Succeeded, 0, overwritten, callers), AsPoll, AsPoll},
		"the same, while it waits":            {earlier(Pending, 0, overwritten), AsPoll, AsPoll},
		"A, A":                                {earlier(Succeeded, 0, givenToCaller), AsNotSent, AsNotSent},
		"A, A past the window":                {earlier(Succeeded, window, givenToCaller), AsNew, AsNew},
		"A, B, A":                             {earlier(Succeeded, 0, givenToCaller, makerWrote, callerWrote), AsSecondTime, AsNotSent},
		"A, B, A without waiting":             {earlier(Pending, 0, makerWrote, callerWrote), AsNotSent, AsNotSent},
		"A, B, A, never told of A":            {earlier(Succeeded, 0, makerWrote, callerWrote), AsNotSent, AsNotSent},
		"a restart after A":                   {earlier(Succeeded, 0, fetched), AsNotSent, AsNotSent},
		"a restart after A and B":             {earlier(Succeeded, 0, makerWrote), AsNotSent, AsNotSent},
		"a restart that polled A, and made B": {earlier(Succeeded, 0, callerWrote), AsNotSent, AsNotSent},
		"the agent named it itself":           {earlier(Succeeded, 0, untracked), AsNotSent, AsNotSent},
		"it was abandoned long ago":           {earlier(Abandoned, 48*time.Hour, fetched), AsNotSent, AsNotSent},
		"it was amended":                      {earlier(Pending, 0, amendedAway), AsNotSent, AsNotSent},
		"it was amended, and then edited":     {earlier(Pending, 0, amendedThenEdited), AsNotSent, AsNotSent},
		"its undo waits":                      {earlier(Succeeded, 0, undo(Pending)), AsNotSent, AsNotSent},
		"it was undone":                       {earlier(Succeeded, 0, fetched, undo(Succeeded)), AsNew, AsNew},
	} {
		call := EqualCall{Fingerprint: asked, Window: window, IsMCP: true, HasConversation: true}
		if with, without := call.Judge(c.earlier, true), call.Judge(c.earlier, false); with != c.withPerson || without != c.withoutPerson {
			t.Errorf("%s: got %d with a person and %d without, want %d and %d", name, with, without, c.withPerson, c.withoutPerson)
		}
	}
}

func TestWithoutAConversationARerunIsNotTakenForABA(t *testing.T) {
	call := EqualCall{Fingerprint: asked, Window: time.Hour, IsMCP: true}
	if got := call.Judge(earlier(Succeeded, 0, givenToCaller, makerWrote, callerWrote), true); got != AsNotSent {
		t.Errorf("got %d", got)
	}
}

func TestAnEqualCallToTheAPI(t *testing.T) {
	for name, c := range map[string]struct {
		earlier EarlierWrite
		window  time.Duration
		want    Handling
	}{
		"just within the window":             {earlier(Succeeded, time.Hour-1, fetched), time.Hour, AsPoll},
		"at its end":                         {earlier(Succeeded, time.Hour), time.Hour, AsNew},
		"ended just ahead of the clock":      {earlier(Succeeded, -time.Millisecond), time.Hour, AsPoll},
		"the same, with no window":           {earlier(Succeeded, -time.Millisecond), 0, AsNew},
		"edited":                             {earlier(Succeeded, 0, editedAway), time.Hour, AsPoll},
		"amended":                            {earlier(Succeeded, 0, amendedAway), time.Hour, AsNotSent},
		"overwritten":                        {earlier(Succeeded, 0, overwritten), time.Hour, AsNotSent},
		"rejected, and its resource written": {earlier(Rejected, 0, overwritten), time.Hour, AsPoll},
		"undone":                             {earlier(Succeeded, 0, overwritten, undo(Succeeded)), time.Hour, AsNew},
	} {
		if got := (EqualCall{Fingerprint: asked, Window: c.window}).Judge(c.earlier, true); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAGrantCoversNothingThatWasRefusedOrNeverFetched(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for name, c := range map[string]struct {
		earlier EarlierWrite
		want    bool
	}{
		"fetched":               {earlier(Succeeded, 0, fetched), false},
		"never fetched":         {earlier(Succeeded, year), true},
		"still open":            {earlier(Queued, 0), true},
		"rejected":              {earlier(Rejected, year, fetched), true},
		"cancelled by a person": {earlier(Cancelled, year, byPerson, fetched), true},
		"edited by an approver": {earlier(Succeeded, year, editedAway, fetched), true},
	} {
		if got := c.earlier.BarsGrant(asked); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestASecondTimeNeedsAPersonOnItsOwnPage(t *testing.T) {
	s := submitted(t, 1)
	first := s.Operation
	s.Operation = New(helper, Intent{Tool: "open"}, "op-2", s.Now)
	s.must(func() (*Change, error) { return SubmitSecondTime(s.Operation, s.review().Draft, &first.Brief) })
	if !s.IsSecondTime() || CheckApproveInBulk(&s.Brief) == nil || CheckApproveInBulk(&first.Brief) != nil {
		t.Errorf("a batch may approve it: %+v", s.SecondTimeOf)
	}

	s.rule.Count = 0
	s.must(func() (*Change, error) { return Amend(s.Operation, helper, s.review().Draft) })
	s.want(Pending)
}

func TestOnlyAPersonsCancelIsARefusal(t *testing.T) {
	for actor, want := range map[string]bool{firstLead.Actor(): true, helper.Actor(): false, "": false} {
		s := submitted(t, 1)
		s.do(func() *Change { return Cancel(s.Operation, actor, "") })
		if s.WasRefused() != want || MayBeAskedAgain(&s.Brief) == want {
			t.Errorf("cancelled by %q: it was refused: %t", actor, s.WasRefused())
		}
	}
}
