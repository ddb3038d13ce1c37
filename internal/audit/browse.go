package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
)

// SystemName is what pages call chain.System.
const SystemName = "Countersign"

// Filter chooses events. An empty field matches all.
type Filter struct {
	// Kind may be written as a page does: "Attempt started" is attempt_started. Approved includes approvals by a grant.
	Kind string
	// Chain is an operation's UUID, a stream's name, or the part of that before the colon.
	Chain string
	// OrOperations match beside Chain.
	OrOperations []uuid.UUID
	// Actor matches any part of an actor's name, or of the person in whose name a grant or a deputy decided.
	Actor string
	// OrActors are the whole labels of people who match beside Actor.
	OrActors     []string
	Since, Until time.Time
	// Cursor is the Next of the page before, and Before the Previous of the page after.
	Cursor, Before string
}

// Page is part of the log, newest first.
type Page struct {
	Events []Event
	// Next is empty on the last page, and Previous on the first.
	Next, Previous string
}

// Browse returns up to limit events, or fewer if their evidence exceeds maxPageEvidenceBytes.
func Browse(ctx context.Context, db pg.DB, f Filter, limit int) (page Page, err error) {
	where, order := f.where(), "at DESC, chain DESC, seq DESC"
	if err := cmp.Or(addCursor(where, "<", f.Cursor), addCursor(where, ">", f.Before)); err != nil {
		return page, err
	}
	if f.Before != "" {
		order = "at, chain, seq"
	}
	var more bool
	err = db.Bounded(ctx, func(tx pg.DB) (err error) {
		if err := f.addChains(ctx, tx, where); err != nil {
			return err
		}
		page.Events, more, err = selectPage(ctx, tx, where, order, limit)
		return err
	})
	page.Previous, page.Next = pg.FinishPage(page.Events, more, f.Cursor, f.Before, cursorAt)
	return page, err
}

func cursorAt(e Event) string { return fmt.Sprintf("%d %d %s", e.At.UnixMicro(), e.Seq, e.Chain) }

// addCursor keeps the events on one side of a cursor, which may be empty. side is "<" or ">".
func addCursor(where *pg.Where, side, cursor string) error {
	if cursor == "" {
		return nil
	}
	var micros int64
	var seq int32
	parts := strings.SplitN(cursor, " ", 3)
	if _, err := fmt.Sscan(cursor, &micros, &seq); err != nil || len(parts) != 3 {
		return fault.New(fault.InvalidRequest, msg.NoSuchCursor)
	}
	at := time.UnixMicro(min(max(micros, 0), 1<<52))
	where.Add("at "+side+"= ? AND (at, chain, seq) "+side+" (?, ?, ?)", at, at, chain.Storable(parts[2]), seq)
	return nil
}

const maxPeople = 200

// People returns the actors who last signed in or out.
func People(ctx context.Context, db pg.DB) (actors []string, err error) {
	err = db.Select(ctx, &actors, `
		SELECT (SELECT actor FROM stream_events e WHERE e.chain = s.chain AND e.seq = s.seq)
		FROM streams s WHERE s.chain LIKE 'sign-ins:%' ORDER BY s.at DESC LIMIT $1`, maxPeople)
	return actors, err
}

// KindNamed is the kind that a filter's text stands for.
func KindNamed(text string) string { return strings.ReplaceAll(strings.ToLower(text), " ", "_") }

const (
	// maxPageEvidenceBytes ends a page early. The event that crosses the limit is still included.
	maxPageEvidenceBytes = 256 << 10
	// sealedAtOnce is for how many events the operations' rows are held in memory together.
	sealedAtOnce = 50
)

// Latest returns the last events of a chain that fit on a page, oldest first.
func Latest(events []Event, limit int) []Event {
	start, size := len(events), 0
	for start > 0 && len(events)-start < limit && size < maxPageEvidenceBytes {
		start--
		size += len(events[start].Evidence)
	}
	return events[start:]
}

// selectPage returns the first events in order, and whether more follow.
func selectPage(
	ctx context.Context, db pg.DB, where *pg.Where, order string, limit int,
) (events []Event, more bool, err error) {
	var rows []Event
	query := `SELECT ` + Columns + ` FROM events` + where.String() + `
		ORDER BY ` + order + ` LIMIT ` + strconv.Itoa(limit+1)
	if err := db.Select(ctx, &rows, query, where.Args...); err != nil {
		return nil, false, err
	}
	size := 0
	for chunk := range slices.Chunk(rows[:min(len(rows), limit)], sealedAtOnce) {
		var chains []string
		for _, e := range chunk {
			chains = append(chains, e.Chain)
		}
		sealed, err := loadSealed(ctx, db, chains)
		if err != nil {
			return nil, false, err
		}
		for _, row := range chunk {
			if size >= maxPageEvidenceBytes {
				return events, true, nil
			}
			e := sealed[row.Chain].whole(row)
			events = append(events, e)
			size += len(e.Evidence)
		}
	}
	return events, len(rows) > limit, nil
}

// addChains keeps the events of the chains that f names. An operation's are found by their times, which are indexed.
func (f Filter) addChains(ctx context.Context, db pg.DB, where *pg.Where) error {
	if f.Chain == "" {
		return nil
	}
	sealed, err := loadSealed(ctx, db, append(uuid.UUIDs(f.OrOperations).Strings(), f.Chain))
	if err != nil {
		return err
	}
	var ids []uuid.UUID
	var times []time.Time
	for _, row := range sealed {
		ids = append(ids, row.ID)
		_, events, _ := row.open() // The page leaves out what cannot be read, and verification reports it.
		for _, e := range events {
			times = append(times, e.At)
		}
	}
	// Each of the view's two tables is left with one branch of the CASE, which its index can serve.
	where.Add(`CASE WHEN in_stream THEN chain = ANY(?::text || ARRAY(SELECT chain FROM streams
		WHERE split_part(chain, ':', 1) = ?))
		ELSE at = ANY(?::timestamptz[]) AND operation = ANY(?::uuid[]) END`,
		chain.Storable(f.Chain), chain.Storable(strings.TrimSuffix(f.Chain, " stream")), pg.Array(times), pg.Array(ids))
	return nil
}

func (f Filter) where() *pg.Where {
	where := &pg.Where{}
	if KindNamed(f.Kind) == msg.KindApproved {
		where.Add("kind IN (?, ?)", msg.KindApproved, msg.KindGrantUsed)
	} else if f.Kind != "" {
		where.Add("kind = ?", chain.Storable(KindNamed(f.Kind)))
	}
	if strings.EqualFold(f.Actor, SystemName) {
		where.Add("actor = ?", chain.System)
	} else if f.Actor != "" {
		labels := pg.Array(f.OrActors)
		where.Add(`(strpos(lower(actor), lower(?)) > 0 OR substr(actor, strpos(actor, ' ') + 1) = ANY(?::text[])
			OR note <> '' AND (strpos(lower(`+giverSQL+`), lower(?)) > 0 OR `+giverSQL+` = ANY(?::text[])))`,
			chain.Storable(f.Actor), labels, chain.Storable(labelIn(f.Actor)), labels)
	}
	if !f.Since.IsZero() {
		where.Add("at >= ?", f.Since)
	}
	if !f.Until.IsZero() {
		where.Add("at < ?", f.Until)
	}
	return where
}
