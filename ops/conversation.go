package ops

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// NoteAnswer stores what the caller is told of o. Call it just before answering: their next call is judged by it.
func (s *Service) NoteAnswer(ctx context.Context, caller identity.Caller, o *lifecycle.Operation) error {
	if err := s.NoteReplies(ctx, caller, o); err != nil {
		return err
	}
	told := lifecycle.WhatAnswerTells(o)
	bearsOnNextCall := caller.IsMCP || o.IsTracked && told == lifecycle.ToldOutcome
	if o.IsRead {
		bearsOnNextCall = told == lifecycle.ToldOutcome && (o.Ballot.Need > 0 || o.HasReached(lifecycle.WasApproved))
	}
	if o.Stub != nil || !o.VisibleTo(caller) || !bearsOnNextCall {
		return nil
	}
	telling := store.Telling{Operation: o.ID, Conversation: lifecycle.ConversationOf(caller), Told: told}
	err := s.store.NoteTelling(telling)
	if err != nil && told != lifecycle.ToldWaiting {
		// The agent should have its outcome. An equal call is then taken for a poll, and told so.
		s.log.Warn("an answer was given, and not noted", "id", o.ID, "error", err)
		return nil
	}
	return err
}

// EndConversation takes a client's word that it has gone.
// Its grants end now, and its sessions with targets once they have no open work.
func (s *Service) EndConversation(ctx context.Context, caller identity.Caller) error {
	if caller.Conversation == "" {
		return nil
	}
	conversation := lifecycle.ConversationOf(caller)
	if err := s.store.EndConversation(ctx, conversation); err != nil {
		return err
	}
	return s.expireGrantsOf(ctx, conversation)
}

// predecessors returns what the new operation follows: those that its conversation implies, then the one it names.
func (in *intake) predecessors(ctx context.Context) (all []*lifecycle.Brief, err error) {
	if in.caller.Conversation != "" && !in.isRead(in.intent) {
		waiting, err := in.store.ToldWaiting(ctx, lifecycle.ConversationOf(in.caller))
		if err != nil {
			return nil, err
		}
		all = lifecycle.ImpliedPredecessors(waiting)
	}
	named, err := in.referredTo(in.intent.After, msg.AfterUnknown(in.intent.After))
	if named == nil || err != nil {
		return all, err
	}
	tool := in.Catalog.Tools[named.Tool].ForStored(named.IsRead)
	if named.Stub != nil && named.Confirmation.Status == "" && tool != nil && tool.Confirm != nil {
		named.Confirmation.Status = lifecycle.Unchecked // A stub keeps only what a check found.
	}
	return append(slices.DeleteFunc(all, func(o *lifecycle.Brief) bool { return o.ID == named.ID }), &named.Brief), nil
}
