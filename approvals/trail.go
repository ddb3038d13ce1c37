package approvals

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/target"
)

// How long a reply stays in the trail of later calls. A model keeps what it has read for as long as its conversation
// lasts, but some clients keep one connection across days of unrelated chats.
const (
	TrailOfCaller       = time.Hour
	TrailOfConversation = 24 * time.Hour
	TrailOfRun          = 365 * 24 * time.Hour
)

// Trail is what an agent may have read before a call.
type Trail struct {
	// Tools are those that have replied, and Labels are theirs. Both are sorted.
	Tools  []string `json:"tools,omitempty"`
	Labels []string `json:"labels,omitempty"`
	// Untrusted and Private are the first replies with those labels.
	Untrusted Reply `json:"untrusted,omitzero"`
	Private   Reply `json:"private,omitzero"`
	// HasGap is set if a restored database may have forgotten replies. Those count as having every label.
	HasGap bool `json:"gap,omitzero"`
}

// Reply names one in a trail. It has none of the content, so it outlasts retention.
type Reply struct {
	Tool      string    `json:"tool"`
	Operation uuid.UUID `json:"operation"`
	At        time.Time `json:"at"`
}

func (r Reply) Exists() bool { return r.Tool != "" }

// TrailWithGap is the trail of the replies that a restore may have lost.
func TrailWithGap() Trail {
	return Trail{Labels: []string{target.Egress, target.Private, target.Untrusted}, HasGap: true}
}

// TrailOf is the trail of one reply, from a tool with these labels.
func TrailOf(reply Reply, labels target.Labels) Trail {
	t := Trail{Tools: []string{reply.Tool}, Labels: union(labels, nil)}
	if labels.Has(target.Untrusted) {
		t.Untrusted = reply
	}
	if labels.Has(target.Private) {
		t.Private = reply
	}
	return t
}

// With returns the replies of both trails.
func (t Trail) With(other Trail) Trail {
	return Trail{
		Tools: union(t.Tools, other.Tools), Labels: union(t.Labels, other.Labels),
		Untrusted: earlier(t.Untrusted, other.Untrusted), Private: earlier(t.Private, other.Private),
		HasGap: t.HasGap || other.HasGap,
	}
}

// union is sorted, and has no name twice.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func earlier(a, b Reply) Reply {
	if a.Exists() && b.Exists() && b.At.Before(a.At) {
		return b
	}
	return cmp.Or(a, b)
}

// Exposes reports whether a stranger's text could have made a call of an egress tool carry private data. A tool that is
// private itself needs no reply for that: it can be told to attach a file that the agent has never read.
func (t Trail) Exposes(own target.Labels) bool {
	hasPrivate := slices.Contains(t.Labels, target.Private) || own.Has(target.Private)
	return hasPrivate && slices.Contains(t.Labels, target.Untrusted)
}
