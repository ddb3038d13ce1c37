package checks

import (
	"bytes"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
)

// NoNewReplies is the Trail of a trial that knows only of the replies which the operation's earlier reviews found.
func NoNewReplies(*lifecycle.Brief) (approvals.Trail, error) { return approvals.Trail{}, nil }

// trail gives the tool's rules the trail, if they read it.
func (t *Trial) trail() error {
	if !t.Call.ReadsTrail {
		return nil
	}
	err := t.readTrail()
	t.Call.SetTrail(t.Trail.Tools, t.Trail.Labels)
	return err
}

func (t *Trial) readTrail() error {
	if t.sources.Trail == nil {
		return lifecycle.ErrSlowReview
	}
	found, err := t.sources.Trail(&t.op.Brief)
	t.Trail = t.op.Trail.With(found)
	return err
}

// egress applies the rule on egress. It reads the trail after the object, since that read can take seconds.
func (t *Trial) egress() error {
	labels := t.Call.Labels
	if !labels.Has(target.Egress) {
		return nil
	}
	to, err := t.Call.Destination()
	if err != nil || to.IsNowhere {
		return err
	}
	if err := t.readTrail(); err != nil {
		return err
	}
	withOwnReply := t.Trail.With(approvals.Trail{Labels: labels})
	t.Egress = approvals.Egress{
		Host: to.Host, AccountHash: t.Call.AccountHash,
		IsExposed: t.Trail.Exposes(labels), WouldExpose: withOwnReply.Exposes(nil),
	}
	if t.Egress.IsExposed {
		t.Egress.Pass, err = t.findPass(to)
	}
	return err
}

// keepsPass reports whether the operation has a pass, and is still the call for which that was found.
func (t *Trial) keepsPass() bool {
	had := t.op.Egress
	if had.Pass == (approvals.Pass{}) {
		return false
	}
	if t.Trail.HasGap && !t.op.Trail.HasGap {
		return false // A restore may have forgotten that its grant was revoked.
	}
	isSameContent := bytes.Equal(t.Params, t.op.Revision.Params) && t.Call.IsRead() == t.op.IsRead
	isSamePlace := had.Host == t.Egress.Host && had.AccountHash == t.Egress.AccountHash
	return isSameContent && isSamePlace && had.Pass.StandsUnder(t.Rule(), t.op.User)
}

// findPass finds a new pass only where the sources have any.
func (t *Trial) findPass(to target.Destination) (approvals.Pass, error) {
	if t.keepsPass() {
		return t.op.Egress.Pass, nil
	}
	if to.Host == "" || t.sources.HostGrants == nil || t.op.Floor > 0 { // A floor calls for a person anyway.
		return approvals.Pass{}, nil
	}
	grants, err := t.sources.HostGrants(t.op.HostHolder(t.Call.Compiled(), to.Host))
	pass := approvals.PassByHost(grants, t.Rule(), t.op.User, t.op.Now)
	mayFollowLink := t.sources.FollowLink != nil && t.Call.IsRead() && t.Tier.Count == 0 && to.Link != ""
	if err != nil || pass.HostGrant != nil || !mayFollowLink || t.Trail.HasGap {
		return pass, err
	}
	return t.sources.FollowLink(&t.op.Brief, t.Trail, to.Link)
}
