package lifecycle

import (
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

func TestAnIntentIsCheckedAndItsParametersAreMadeCanonical(t *testing.T) {
	for _, c := range []struct {
		in  Intent
		why msg.Message
	}{
		{Intent{Tool: "open"}, msg.Message{}},
		{Intent{}, msg.ToolRequired},
		{Intent{Tool: "open", OperationID: ".."}, msg.IDIsDots("operation_id")},
		{Intent{Tool: "open", Run: "a/b"}, msg.IDMalformed("run")},
		{Intent{Tool: "open", After: strings.Repeat("a", 129)}, msg.IDMalformed("after")},
		{Intent{Tool: "open", CallName: strings.Repeat("a", 257)}, msg.CallNameTooLong(256)},
	} {
		_, err := Normalize(c.in)
		wantRefusal(t, err, c.why)
	}
	in, _ := Normalize(Intent{Tool: "open", Params: []byte(`{"b": 1.0, "a": 2}`), Traceparent: "malformed"})
	if string(in.Params) != `{"a":2,"b":1}` || in.Traceparent != "" {
		t.Errorf("it became %+v", in)
	}
}

func TestAReplayGetsTheSameMarkerAndKeyAndNobodyElseDoes(t *testing.T) {
	derive := func(caller identity.Caller, id, secret string) Identifiers {
		o := New(caller, Intent{OperationID: id}, id, start)
		o.DeriveIdentifiers([]byte(secret), "open")
		return o.Identifiers
	}
	first := derive(helper, "op-1", "secret")
	if derive(helper, "op-1", "secret") != first || first.Marker == first.IdempotencyKey {
		t.Errorf("a replay differs from %+v", first)
	}
	forUser := identity.Caller{Agent: "helper", User: &identity.User{Person: firstLead}}
	for _, other := range []Identifiers{derive(helper, "op-2", "secret"), derive(helper, "op-1", "new"), derive(forUser, "op-1", "secret")} {
		if other.Marker == first.Marker || other.IdempotencyKey == first.IdempotencyKey {
			t.Errorf("another call also gets %+v", other)
		}
	}
}

func TestOurIDsAreValidAndDependOnlyOnTheirCall(t *testing.T) {
	in := Intent{Tool: "open", RepeatOf: "op-1", CallName: "name"}
	ids := []string{NewOperationID(), ExplicitRepeatID(in, 0), ExplicitRepeatID(in, 1), NamedCallOperationID(in)}
	for i, id := range ids {
		if !IsID(id) || slices.Index(ids, id) != i || ids[1] != ExplicitRepeatID(in, 0) {
			t.Errorf("the IDs are %v", ids)
		}
	}
}

func TestNobodyJoinsAnothersConversationByItsName(t *testing.T) {
	named := identity.Caller{Agent: "helper", Conversation: "chat"}
	o := New(named, Intent{}, "op-1", start)
	if o.SessionID() != ConversationOf(named) || o.Session().Owner != ConversationOf(helper).String() {
		t.Errorf("its session is %+v", o.Session())
	}
	named.User = &identity.User{Person: firstLead}
	if ConversationOf(named) == o.ConversationID() || ConversationOf(helper) == o.ConversationID() {
		t.Error("another user, or a call without the name, is in the conversation")
	}
}
