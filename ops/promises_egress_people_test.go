package ops_test

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// toolOf is whom and what an ordinary grant is for.
type toolOf struct {
	sender
	tool string
}

// signIn stores a lead as a sign-in would, so that their grants can be used, and their group can be taken.
func (e *egressWorld) signIn(name string) history.Viewer {
	lead := e.person(name, "leads")
	e.must(e.db.Exec(e.ctx, `
		INSERT INTO people (key, person, memberships, signed_in_at) VALUES ($1, $2, '{leads}', statement_timestamp())
		ON CONFLICT (key) DO UPDATE SET signed_in_at = excluded.signed_in_at, vouched_until = NULL`,
		lead.Key(), string(lifecycle.Encode(lead.Person))))
	return lead
}

func (e *egressWorld) offerDecisions(offer offerer) {
	pending := e.callsIn(lifecycle.Pending)
	e.offerOn(offer, 3*len(pending), "approve", pending, e.approve)
	e.offerOn(offer, 1, "approve in bulk", pending, e.approveInBulk)
	e.offerOn(offer, 1+len(pending)/2, "reject", pending, e.reject)
	e.offerOn(offer, 1, "edit", slices.DeleteFunc(slices.Clone(pending), func(c *egressCall) bool { return !c.tool.takesURL }), e.edit)

	inForce := slices.DeleteFunc(slices.Clone(e.hosts), func(g *allowedHost) bool { return g.isVoid })
	offer(min(len(inForce), 1), "revoke a host", func() { e.revokeHost(oneOf(e.world, "grant", inForce...)) })
	for _, c := range e.waitingWithPass() {
		if len(c.hosts) == 0 {
			continue
		}
		newest := c.hosts[len(c.hosts)-1]
		offer(2, "revoke the host of "+c.String(), func() { e.revokeHost(newest) })
		if len(e.leads) > 2 {
			offer(3, "take the group of the giver for "+c.String(), func() { e.demote(newest.giver) })
		}
	}
}

// approve may ask for either kind of grant, also where the page offers none.
func (e *egressWorld) approve(c *egressCall) {
	var how ops.Approval
	if oneOf(e.world, "allows the host", 0, 1, 2, 3, 4, 5) < e.habit.hosts+1 {
		how.AllowHost = oneOf(e.world, "host", c.message.host(), c.message.host(), c.message.host(), "docs.example")
	}
	if !c.tool.isRead && c.message.tier() == 1 && oneOf(e.world, "gives a grant", 0, 1, 2, 3) <= e.habit.grants {
		how.Grant = &lifecycle.GrantAsked{For: time.Hour}
	}
	lead, isCounted := e.approveAs(c, how)
	if isCounted && how.Grant != nil {
		e.granted[toolOf{c.from.sender, c.op.Tool}] = e.now().Add(time.Hour)
	}
	if isCounted && how.AllowHost != "" {
		e.ensure(how.AllowHost == c.message.host() && c.message.tier() < 2, c, "one approval of it allowed %s", how.AllowHost)
		e.noteAllowedHost(c, lead)
	}
}

func (e *egressWorld) approveInBulk(c *egressCall) {
	isHeld := c.op.Egress.IsHeld()
	_, isCounted := e.approveAs(c, ops.Approval{InBulk: true})
	e.ensure(!isHeld || !isCounted, c, "a batch approved it")
}

func (e *egressWorld) approveAs(c *egressCall, how ops.Approval) (lead string, isCounted bool) {
	lead = oneOf(e.world, "approver", e.leads...)
	e.t.Log(lead, how.AllowHost, how.Grant)
	seen, by := e.load(c).Seen(), e.anyReplica()
	by.takeDirectSends()
	isCounted = e.accepted(by.service.Approve(e.ctx, e.signIn(lead), seen, how))
	if isCounted && !slices.Contains(c.approvers[seen.Digest], lead) {
		c.approvers[seen.Digest] = append(c.approvers[seen.Digest], lead)
	}
	for _, w := range by.takeHanded() {
		e.hold(by, w)
	}
	return lead, isCounted
}

// noteAllowedHost also requires the release of the reads that waited only for it.
func (e *egressWorld) noteAllowedHost(origin *egressCall, giver string) {
	page, err := e.service.History.Delegations(e.ctx, e.person(giver, "leads"), approvals.KindGrant, "")
	e.must(err)
	i := slices.IndexFunc(page.InForce, func(d approvals.Delegation) bool { return d.Host != "" && d.GivenAt.Equal(e.now()) })
	e.ensure(i >= 0, origin, "the grant for its host is not listed")
	grant := &allowedHost{
		id: page.InForce[i].ID, sender: origin.from.sender, host: origin.message.host(), target: e.settings.target,
		giver: giver, until: e.now().Add(hostGrantLength),
	}
	e.hosts = append(e.hosts, grant)
	for _, c := range e.callsIn(lifecycle.Pending) {
		if c == origin || !c.tool.isRead {
			continue
		}
		grants := e.liveGrantsFor(c) // The release may also find a read an earlier grant of its own sender's.
		c.hosts = slices.Concat(c.hosts, grants)
		if !slices.Contains(grants, grant) {
			continue
		}
		o := e.load(c)
		isReleased, isAskedAnyway := o.State == lifecycle.Queued, c.message.tier() > 0 || c.op.Floor > 0
		e.ensure(!isReleased || !isAskedAnyway, c, "a grant for its host has stood in for an approval")
		e.ensure(isReleased || isAskedAnyway || o.Ballot.Lapsed(e.now()), c, "its host has been allowed, and it still waits")
		e.reachIf(isReleased, releasedByHost)
	}
}

func (e *egressWorld) reject(c *egressCall) {
	e.accepted(e.anyReplica().service.Reject(e.ctx, e.person(e.leads[0], "leads"), e.load(c).Seen(), ""))
}

func (e *egressWorld) edit(c *egressCall) {
	m := c.message
	m.URL = oneOf(e.world, "address", addresses...)
	edits := map[string]jsontext.Value{"url": lifecycle.Encode(m.URL)}
	if e.accepted(e.anyReplica().service.Edit(e.ctx, e.person(e.leads[0], "leads"), e.load(c).Seen(), edits)) {
		e.rewrite(c, m)
	}
}

func (e *egressWorld) revokeHost(grant *allowedHost) {
	e.t.Logf("%+v", grant)
	e.must(e.anyReplica().service.Revoke(e.ctx, e.operator(), grant.id))
	grant.isVoid = true
	for _, c := range e.callsIn(lifecycle.Queued) {
		e.reachIf(slices.Contains(c.hosts, grant) && e.load(c).AwaitsPersonForEgress(), voidedByRevocation)
	}
}

// demote takes a lead's group, as the provider or the configuration may. Their approvals are void too.
func (e *egressWorld) demote(name string) {
	e.t.Log(name)
	e.must(e.executor.Store.UpdatePerson(e.ctx, store.KnownPerson{Person: e.person(name).Person}))
	isThem := func(other string) bool { return other == name }
	e.leads = slices.DeleteFunc(e.leads, isThem)
	for _, grant := range e.hosts {
		grant.isVoid = grant.isVoid || grant.giver == name
	}
	for _, c := range e.calls {
		for digest, approvers := range c.approvers {
			c.approvers[digest] = slices.DeleteFunc(slices.Clone(approvers), isThem)
		}
	}
}
