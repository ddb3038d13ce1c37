package ops_test

import (
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/ops/lifecycle"
)

// allowedHost is the model's own account of a host's grant.
type allowedHost struct {
	id uuid.UUID
	sender
	host, target, giver string
	until               time.Time
	// isVoid is set once it has been revoked, or its giver has lost their group.
	isVoid bool
}

// liveGrantsFor returns those that name c's sender, its host and its tool's target.
func (e *egressWorld) liveGrantsFor(c *egressCall) []*allowedHost {
	return slices.DeleteFunc(slices.Clone(e.hosts), func(g *allowedHost) bool {
		isLive := !g.isVoid && e.now().Before(g.until)
		return !isLive || g.sender != c.from.sender || g.host != c.message.host() || g.target != e.settings.target
	})
}

// followedLink is the model's own account of one.
type followedLink struct {
	url string
	at  time.Time
	// choices counts only the links of its own page, so it is the fewest that there can have been.
	choices int
}

// checkSubmitted holds a new operation to the rule, both ways.
func (e *egressWorld) checkSubmitted(c *egressCall) {
	o, isExposed := c.op, c.tool.isExposedBy(c.surely)
	if o.Egress.Pass.Link != nil {
		c.link = e.checkLink(c)
	}
	if isExposed && len(c.hosts) == 0 && c.link == nil {
		e.ensure(!o.Ballot.Met(), c, "it waits for nobody")
		e.reachHeld(c)
	}
	isFree := !c.tool.isExposedBy(c.possibly) || len(c.hosts) > 0
	isAskedAnyway := c.message.tier() > 0 || c.wasRejected || e.incident.IsOpen() && !c.tool.isRead
	e.ensure(!isFree || isAskedAnyway || o.Ballot.Met(), c, "it is held, with %+v in its trail and %d grants for its host", c.possibly, len(c.hosts))

	ownReplies := slices.DeleteFunc(slices.Clone(e.replies), func(r *trailReply) bool { return r.to.sender != c.from.sender })
	e.reachIf(!c.tool.isExposedBy(c.possibly) && c.tool.isExposedBy(kindsIn(ownReplies)), freeAfterAnHour)
	e.reachIf(c.tool.isEgress && !isExposed && o.Ballot.Granted() != nil, unexposedUsedAGrant)
}

// reachHeld counts the reasons for which a new operation must be held.
func (e *egressWorld) reachHeld(c *egressCall) {
	needs := func(isLeftOut func(*trailReply) bool) bool {
		return !c.tool.isExposedBy(kindsIn(slices.DeleteFunc(e.possiblyRead(c.from), isLeftOut)))
	}
	isPastTheHour := func(r *trailReply) bool { return e.now().Sub(r.at) > callerMemory+memorySlack }
	e.reach(heldAtOnce)
	e.reachIf(c.message.tier() == 1 && e.now().Before(e.granted[toolOf{c.from.sender, c.op.Tool}]), heldDespiteGrant)
	e.reachIf(!c.possibly.private, heldForOwnLabel)
	e.reachIf(c.from.conversation == "" && needs(isPastTheHour), heldForRun)
	e.reachIf(c.from.run == "" && needs(isPastTheHour), heldForConversation)
	e.reachIf(needs(func(r *trailReply) bool { return r.isOld }), heldForOldReply)
	e.reachIf(needs(func(r *trailReply) bool { return !r.lostAt.IsZero() }), heldForLostReply)
	e.reachIf(needs(func(r *trailReply) bool { return r.of.op.Erased }), heldForErasedReply)
	e.reachIf(c.op.Tool == "fetch" && e.replyWithLink(c) != nil, linkRefused)
}

// replyWithLink returns the reply in c's trail that has its address, or nil.
func (e *egressWorld) replyWithLink(c *egressCall) *trailReply {
	for _, r := range e.possiblyRead(c.from) {
		if slices.Contains(r.links, c.message.URL) {
			return r
		}
	}
	return nil
}

// checkLink is for a new operation that the product has taken to follow a link.
func (e *egressWorld) checkLink(c *egressCall) *followedLink {
	page := e.replyWithLink(c)
	e.ensure(c.tool.isRead && page != nil, c, "it follows a link that no reply in its trail gave")
	e.ensure(!page.links.isAlphabet(), c, "its site has more than %d links", mostLinksToSite)
	e.ensure(e.now().Sub(e.restoredAt) >= callerMemory, c, "a restore may have forgotten which links were followed")
	for _, r := range e.surelyRead(c.from) {
		e.ensure(!r.of.tool.brings.private || page.sentAt.Before(r.at), c, "its link came after the private reply of %s", r.of)
	}
	link, product := &followedLink{url: c.message.URL, at: e.now(), choices: len(page.links)}, 1
	for _, other := range e.calls {
		if other.link == nil {
			continue
		}
		age, memory := e.now().Sub(other.link.at), c.from.memoryOf(other.from)
		if age < memory {
			e.ensure(other.link.url != link.url, c, "%s has followed that link", other)
			product *= other.link.choices
		}
		if age <= memory+memorySlack && slices.Contains(page.links, other.link.url) {
			link.choices--
		}
	}
	e.ensure(product*link.choices <= mostChoices, c, "its trail has made one of %d choices", product*link.choices)
	return link
}

// checkSend runs when an attempt has been committed, unless it repeats a lost one under its key.
func (e *egressWorld) checkSend(c *egressCall, o *lifecycle.Operation) {
	sent, err := url.Parse(o.Revision.Request.URL)
	e.must(err)
	e.ensure(sent.Query().Get("url") == c.message.URL, c, "it is sent to %s", sent)
	c.sends++
	if !c.tool.isExposedBy(c.surely.with(kindsIn(e.surelyRead(c.from)))) {
		return
	}
	approvals := len(c.approvers[o.Digest])
	isApproved := approvals >= max(c.message.tier(), 1)
	hasGrant := slices.ContainsFunc(c.hosts, func(g *allowedHost) bool { return !g.isVoid && g.target == o.Target })
	followsLink := c.link != nil && c.link.url == c.message.URL && !c.isRewritten
	e.ensure(isApproved || hasGrant || followsLink, c, "it is exposed, and is sent to %s with %d approvals", o.Target, approvals)
	e.reachIf(isApproved, exposedSentApproved)
	e.reachIf(approvals == 2, exposedSentByTwo)
	e.reachIf(!isApproved && hasGrant, exposedSentToHost)
	e.reachIf(!isApproved && followsLink, exposedSentByLink)
	e.reachIf(c.sends > 1, exposedSentAgain)
}
