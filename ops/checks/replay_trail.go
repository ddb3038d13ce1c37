package checks

import (
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops/lifecycle"
)

// replayedTrails has each tool's latest reply in each scope, with the labels that the tool would have now.
type replayedTrails map[uuid.UUID]map[string]replayedReply

type replayedReply struct {
	trail approvals.Trail
	until time.Time
}

func (r replayedTrails) add(o *lifecycle.Operation, c *catalog.Catalog) {
	tool := c.Tools[o.Tool]
	hadReply := o.HasReply() || o.State == lifecycle.Succeeded // That includes an erased one.
	if tool == nil || !hadReply || len(tool.Labels) == 0 && !c.RulesReadTrail {
		return
	}
	trail := approvals.TrailOf(approvals.Reply{Tool: o.Tool, Operation: o.ID, At: o.Since}, tool.Labels)
	for _, scope := range o.TrailScopes() {
		if r[scope.ID] == nil {
			r[scope.ID] = map[string]replayedReply{}
		}
		r[scope.ID][o.Tool] = replayedReply{trail, o.Since.Add(scope.Lasts)}
	}
}

func (r replayedTrails) before(o *lifecycle.Brief) (trail approvals.Trail, _ error) {
	for _, scope := range o.TrailScopes() {
		for _, reply := range r[scope.ID] {
			if reply.until.After(o.CreatedAt) {
				trail = trail.With(reply.trail)
			}
		}
	}
	return trail, nil
}
