package approvals_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/target"
)

func replyOf(tool string, minute int) approvals.Reply {
	return approvals.Reply{Tool: tool, At: opened.Add(time.Duration(minute) * time.Minute)}
}

func trailWith(labels ...string) approvals.Trail {
	return approvals.TrailOf(replyOf("tool", 0), labels)
}

func TestTrailsJoinInAnyOrderAndKeepTheFirstReplyOfEachKind(t *testing.T) {
	parts := []approvals.Trail{
		approvals.TrailOf(replyOf("fetch", 3), target.Labels{target.Untrusted, target.Egress}),
		approvals.TrailOf(replyOf("read_file", 2), target.Labels{target.Private}),
		approvals.TrailOf(replyOf("search", 1), target.Labels{target.Untrusted}),
		approvals.TrailOf(replyOf("read_file", 4), target.Labels{target.Private}),
		approvals.TrailOf(replyOf("clock", 0), nil),
		{},
	}
	want := approvals.Trail{
		Tools: []string{"clock", "fetch", "read_file", "search"}, Labels: []string{"egress", "private", "untrusted"},
		Untrusted: replyOf("search", 1), Private: replyOf("read_file", 2),
	}
	var forwards, backwards approvals.Trail
	for _, part := range parts {
		forwards, backwards = forwards.With(part), part.With(backwards)
	}
	if !reflect.DeepEqual(forwards, want) || !reflect.DeepEqual(backwards, want) {
		t.Errorf("got %+v and %+v, want %+v", forwards, backwards, want)
	}
	want.HasGap = true
	if got := forwards.With(approvals.TrailWithGap()).With(parts[0]); !reflect.DeepEqual(got, want) {
		t.Errorf("with a gap, got %+v, want %+v", got, want)
	}
}

func TestExposureTakesOutsideTextAndSomethingPrivate(t *testing.T) {
	egress := target.Labels{target.Egress}
	for name, c := range map[string]struct {
		trail approvals.Trail
		own   target.Labels
		want  bool
	}{
		"no reply":                          {approvals.Trail{}, target.Labels{target.Egress, target.Private, target.Untrusted}, false},
		"outside text alone":                {trailWith(target.Untrusted, target.Egress), egress, false},
		"private data alone":                {trailWith(target.Private), egress, false},
		"both, from two tools":              {trailWith(target.Private).With(trailWith(target.Untrusted)), egress, true},
		"both, from one tool":               {trailWith(target.Private, target.Untrusted), egress, true},
		"outside text and a private tool":   {trailWith(target.Untrusted), target.Labels{target.Egress, target.Private}, true},
		"private data and an untrusted one": {trailWith(target.Private), target.Labels{target.Egress, target.Untrusted}, false},
		"a gap":                             {approvals.TrailWithGap(), egress, true},
	} {
		if got := c.trail.Exposes(c.own); got != c.want {
			t.Errorf("%s: it is exposed: %t", name, got)
		}
	}
}
