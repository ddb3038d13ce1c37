package lifecycle

// NeedsReview reports whether o waits under another configuration than the one with this hash.
func NeedsReview(o *Operation, configHash string) bool {
	return o.State.Waiting() && o.ConfigHash != configHash && !o.IsLeased()
}

// ApplyConfiguration brings a waiting operation under a new configuration, so
// that nobody is asked to approve what would not be sent.
func ApplyConfiguration(o *Operation, review Review) (*Change, error) {
	c := newChange(o)
	stands, err := c.applyReview(review)
	if stands {
		c.ConfigHash = review.Draft.ConfigHash // The next sweep need not read its object again.
	}
	return c, err
}

// ToolMovedOrGone reports whether o's tool has another target now, or is nil. o might then never be claimed.
func ToolMovedOrGone(o *Operation, tool *Tool) bool { return tool == nil || tool.Target != o.Target }

// ReconfigureSent is for an operation that has been sent, and so cannot be
// revised. It keeps its resource held at the target named heldAt, and keeps it within an executor's reach.
func ReconfigureSent(o *Operation, tool *Tool, heldAt string) *Change {
	c := newChange(o)
	if tool != nil {
		c.setTurnKeys(tool, heldAt)
	}
	replan := !o.IsLeased() && ToolMovedOrGone(o, tool) && (tool != nil || !o.DueAt.IsZero())
	if !replan && c.hasTurnKeysOf(o) {
		return nil
	}
	c.RequiresInCharge = true
	if replan {
		c.planRecovery(tool, true)
		if tool != nil {
			c.Target = tool.Target
		}
	}
	return c
}
