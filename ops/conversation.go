package ops

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// NoteAnswer stores what the caller is about to be told of o. Call it just before answering: the caller's next call is judged by it.
func (s *Service) NoteAnswer(caller identity.Caller, o *lifecycle.Operation) error {
	told := lifecycle.WhatAnswerTells(o)
	bearsOnNextCall := caller.IsMCP || o.IsTracked && told == lifecycle.ToldOutcome
	if o.IsRead || o.Stub != nil || !o.VisibleTo(caller) || !bearsOnNextCall {
		return nil
	}
	err := s.store.NoteTelling(store.Telling{Operation: o.ID, Conversation: lifecycle.ConversationOf(caller), Told: told})
	if err != nil && told != lifecycle.ToldWaiting {
		// The agent should have its outcome. An equal call is then taken for a poll, and told so.
		s.log.Warn("an answer was given, and not noted", "id", o.ID, "error", err)
		return nil
	}
	return err
}

// EndConversation takes a client's word that it has gone. Its sessions with targets end once they have no open work.
func (s *Service) EndConversation(ctx context.Context, caller identity.Caller) error {
	if caller.Conversation == "" {
		return nil
	}
	return s.store.EndConversation(ctx, lifecycle.ConversationOf(caller))
}

// predecessors returns the operations that a new one follows: those that its conversation implies, and then the one that it names.
func (s *Service) predecessors(ctx context.Context, caller identity.Caller, in lifecycle.Intent) (all []*lifecycle.Brief, err error) {
	if caller.Conversation != "" && !s.isRead(in) {
		waiting, err := s.store.ToldWaiting(ctx, lifecycle.ConversationOf(caller))
		if err != nil {
			return nil, err
		}
		all = lifecycle.ImpliedPredecessors(waiting)
	}
	if in.After == "" {
		return all, nil
	}
	named, err := s.GetForAgent(caller, in.After)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.InvalidRequest, msg.AfterUnknown(in.After))
	} else if err != nil {
		return nil, err
	}
	if tool := s.checker.ToolNamed(named.Tool); named.Stub != nil && named.Confirmation.Status == "" && tool != nil && tool.HasConfirm {
		named.Confirmation.Status = lifecycle.Unchecked // A stub keeps only what a check found.
	}
	return append(slices.DeleteFunc(all, func(o *lifecycle.Brief) bool { return o.ID == named.ID }), &named.Brief), nil
}
