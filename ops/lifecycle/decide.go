package lifecycle

import (
	"cmp"
	"slices"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

// CheckDecide says why v cannot reject or edit o now, or returns nil.
func CheckDecide(o *Operation, v approvals.Voter) error {
	if _, err := o.Ballot.CoverFor(v, o.User); err != nil {
		return err
	}
	if o.State != Pending {
		return o.wrongState(msg.CannotBeDecided)
	}
	return nil
}

// CheckApprove says why v cannot approve the revision that they saw, or returns nil.
func CheckApprove(o *Operation, v approvals.Voter, seen Seen) error {
	return cmp.Or(CheckDecide(o, v), CheckSeen(o, seen), o.Ballot.CheckVote(v, o.User, o.Now))
}

// Approve counts v's approval, if the revision that they saw stands under
// review. If it does not, the change revises or denies it, and has a Refusal.
func Approve(o *Operation, v approvals.Voter, seen Seen, comment string, review Review) (*Change, error) {
	if err := CheckApprove(o, v, seen); err != nil {
		return nil, err
	}
	c := newChange(o)
	stands, err := c.applyReview(review)
	if err != nil {
		return nil, err
	}
	if !stands {
		c.involve(v.Person) // The new revision may not ask them, and they must still see what came of it.
		c.Refusal = cmp.Or(c.checkDigest(seen.Digest), c.wrongState(msg.CannotBeApproved))
		return c, nil
	}
	if c.Refusal = c.Ballot.CheckVote(v, c.User, c.Now); c.Refusal != nil {
		return c, nil // The review found a rule under which they do not qualify.
	}
	return c, c.countApproval(v, comment)
}

func (c *Change) countApproval(v approvals.Voter, comment string) error {
	e := c.decision(v, comment).as(KindApproved)
	if err := c.Ballot.Vote(v, c.User, c.Now); err != nil {
		return err
	}
	e = e.then(msg.Approved(len(c.Ballot.Given), c.Ballot.Need))
	if c.Ballot.Met() {
		c.move(OnQuorum, e)
	} else {
		c.log(e)
	}
	return nil
}

// Reject ends the operation. The comment goes to the agent.
func Reject(o *Operation, v approvals.Voter, seen Seen, comment string) (*Change, error) {
	if err := cmp.Or(CheckDecide(o, v), CheckSeen(o, seen)); err != nil {
		return nil, err
	}
	why := msg.RejectedWithoutReason
	if comment != "" {
		why = msg.Verbatim(comment)
	}
	c := newChange(o)
	c.fail(OnRejection, string(Rejected), why, c.decision(v, comment).as(KindRejected).then(msg.Rejected))
	return c, nil
}

// Edit makes an approver's content the current revision. CheckDecide and CheckSeen must have passed.
func Edit(o *Operation, v approvals.Voter, d *Draft) (*Change, error) {
	c := newChange(o)
	if !c.Edited {
		c.Edited, c.EditedFrom = true, c.Fingerprint
	}
	return c, c.revise(d, CauseEdited, c.decision(v, ""))
}

// decision starts the event of v's decision, and notes who was involved: v, and anyone in whose place they decide.
func (c *Change) decision(v approvals.Voter, comment string) event {
	e := event{actor: v.Actor(), evidence: Evidence{Comment: comment}}
	c.involve(v.Person)
	if cover, _ := c.Ballot.CoverFor(v, c.User); cover != nil {
		c.involve(cover.Giver)
		e.message = msg.InPlaceOf(cover.Giver.Label(), cover.ID.String())
	}
	return e
}

func (c *Change) involve(person identity.Person) {
	if !slices.Contains(c.Deciders, person.Key()) {
		c.Deciders = append(c.Deciders, person.Key())
	}
}
