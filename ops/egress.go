package ops

import (
	"bytes"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/weblink"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Links are looked for in this many of the latest calls before the first private reply, and in this many bytes.
const linkCalls, linkBytes = 50, 2 << 20

// sourcesWithHosts are for new content, which alone can get a pass past the rule on egress.
func (s *Service) sourcesWithHosts(ctx context.Context) checks.Sources {
	sources := s.dispatcher.Sources(ctx)
	sources.HostGrants = s.store.DelegationsOf
	return sources
}

// sources are those of a new operation, which can also get one by following a link.
func (in *intake) sources(ctx context.Context) checks.Sources {
	sources := in.sourcesWithHosts(ctx)
	sources.FollowLink = func(o *lifecycle.Brief, trail approvals.Trail, link string) (approvals.Pass, error) {
		followed, err := in.store.FollowedLinks(ctx, o)
		if err != nil {
			return approvals.Pass{}, err
		}
		for _, earlier := range followed {
			in.followedLinks = append(in.followedLinks, earlier.Operation)
		}
		replies, err := in.repliesBefore(ctx, o, trail.Private)
		return approvals.PassByLink(link, linksIfAnyTo(weblink.Host(link), replies), followed), err
	}
	return sources
}

// repliesBefore returns those in o's trail that came before the first private one, which may not exist.
func (s *Service) repliesBefore(
	ctx context.Context, o *lifecycle.Brief, private approvals.Reply,
) (replies []jsontext.Value, err error) {
	window := store.Window{Before: o.CreatedAt, Calls: linkCalls, Bytes: linkBytes}
	if private.Exists() {
		window.Before = private.At
	}
	calls, err := s.store.EarlierCalls(ctx, o, window)
	for _, call := range calls {
		if call.ID != private.Operation {
			reply, _, _ := call.Reply(o) // One that is damaged gives no links.
			replies = append(replies, reply)
		}
	}
	return replies, err
}

// linksIfAnyTo returns the site of each link in the replies. If none names the host, it spares itself that work.
func linksIfAnyTo(host string, replies []jsontext.Value) map[string]string {
	hasHost := func(reply jsontext.Value) bool { return bytes.Contains(reply, []byte(host)) }
	if !slices.ContainsFunc(replies, hasHost) {
		return nil
	}
	sites := map[string]string{}
	for _, reply := range replies {
		for _, text := range jsondata.Strings(reply) {
			for _, link := range weblink.Links(text) {
				sites[link] = weblink.Site(weblink.Host(link))
			}
		}
	}
	return sites
}

// releaseHeld lets the reads go that waited only for the word which a host grant now gives. One that this misses
// still waits for a person.
func (s *Service) releaseHeld(ctx context.Context, grant *approvals.Delegation) {
	ctx = context.WithoutCancel(ctx)
	sources := s.sourcesWithHosts(ctx)
	release := func(o *lifecycle.Operation) (*lifecycle.Change, error) {
		if !o.AwaitsPersonForEgress() || o.WithExpiryApplied().State != lifecycle.Pending {
			return nil, nil
		}
		return lifecycle.ReleaseByHost(o, s.checker.Review(o, o.Revision.Params, sources)), nil
	}
	pending, err := s.store.PendingOf(ctx, grant.Agent, grant.User)
	for _, o := range pending {
		if err == nil && o.IsRead && o.Egress.Host == grant.Host {
			_, err = s.store.Update(o.ID, release)
		}
	}
	if err != nil {
		s.log.Warn("some calls to a host that has been allowed still wait for a person", "grant", grant.ID, "error", err)
	}
}

// NoteReplies puts the replies of these operations in the caller's trail. Call it before the caller is shown them.
// An old reply that is fetched again is so as new.
func (s *Service) NoteReplies(ctx context.Context, caller identity.Caller, shown ...*lifecycle.Operation) error {
	var conversation uuid.UUID
	if caller.Conversation != "" {
		conversation = lifecycle.ConversationOf(caller)
	}
	var retold []lifecycle.Brief
	for _, o := range shown {
		isJustNoted := o.Conversation == conversation && o.Now.Sub(o.Since) < store.TrailSlack
		if isJustNoted || !o.HasReply() || !o.VisibleTo(caller) {
			continue
		}
		told := o.Brief
		told.Conversation, told.Run = conversation, ""
		if tool := s.Catalog.Tools[o.Tool]; tool != nil && tool.Labels != nil {
			told.Labels = tool.Labels
		}
		retold = append(retold, told)
	}
	return s.store.NoteRetold(ctx, retold)
}

// noteHoldersReply is NoteReplies for a refusal that quotes the result of the write which holds a business key.
func (s *Service) noteHoldersReply(ctx context.Context, caller identity.Caller, refusal error) error {
	quoted := fault.From(refusal).Holder
	if quoted == nil || quoted.Result == nil {
		return nil
	}
	holder, err := s.GetForAgent(caller, quoted.OperationID)
	if err != nil {
		return err
	}
	return s.NoteReplies(ctx, caller, holder)
}
