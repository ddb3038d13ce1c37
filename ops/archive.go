package ops

import (
	"context"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// archivePage is how many operations are read in one snapshot.
const archivePage = 500

// WriteArchive writes the operations that ended before that time, and removes nothing. progress gets their count.
func (s *Service) WriteArchive(ctx context.Context, to io.Writer, before time.Time, progress func(written int)) error {
	if err := s.store.FreeUndoneKeys(ctx); err != nil { // A stub could not show that its write was undone.
		return err
	}
	rules := s.archiveRules(before)
	w, err := audit.NewArchiveWriter(to, before)
	if err != nil {
		return err
	}
	for after := uuid.Nil; ; progress(w.Operations) {
		ids, err := s.store.Archivable(ctx, rules, after, archivePage)
		if err != nil {
			return err
		} else if len(ids) == 0 {
			return w.Close()
		}
		if err := s.store.WriteArchive(ctx, w, ids); err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}

// CountAwaitingErasure counts the operations that ended before that time, but cannot be archived until they are erased.
func (s *Service) CountAwaitingErasure(ctx context.Context, before time.Time) (int, error) {
	return s.store.CountAwaitingErasure(ctx, s.archiveRules(before))
}

func (s *Service) archiveRules(before time.Time) store.ArchiveRules {
	rules := store.ArchiveRules{Before: before, RepeatWindow: config.DefaultRepeatWindow}
	for name, tool := range s.Catalog.Config.Tools {
		rules.RepeatWindow = max(rules.RepeatWindow, tool.RepeatWindow)
		if tool.Retain > 0 {
			rules.ToolsWithRetain = append(rules.ToolsWithRetain, name)
		}
	}
	return rules
}

// RemoveArchived replaces by stubs those of the operations that are as the archive with that digest has them. The
// caller must have verified it, on disk. It returns how many it removed, and how many the database does not know
// at all. The rest have changed since, or are stubs already.
func (s *Service) RemoveArchived(
	ctx context.Context, heads []audit.ChainHead, digest, actor string,
) (removed, unknown int, err error) {
	removed, err = s.store.RemoveArchived(ctx, heads, func(count int) audit.Event {
		return audit.Event{
			Chain: audit.ArchiveStream, Kind: audit.KindArchived, Actor: actor, Message: msg.Archived(count, digest),
			Evidence: lifecycle.Encode(audit.ArchivedBatch{Operations: count}),
		}
	})
	if err == nil && removed < len(heads) {
		unknown, err = s.store.CountUnknown(ctx, heads)
	}
	return removed, unknown, err
}
