package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// FindQuery is what Find looks for. Either part may be left empty.
type FindQuery struct {
	Agent, OperationID string
	Fingerprint        []byte
	// User is whom the agent acts for, if anyone.
	User *identity.Person
}

// FindResult is what intake must know before it starts.
type FindResult struct {
	Now time.Time `db:"now"`
	// Existing is the agent's operation with that ID.
	Existing uuid.NullUUID `db:"existing"`
	// TwinInDoubt is set when an operation that had that fingerprint in any revision has an unknown outcome, or errored and none has succeeded since.
	TwinInDoubt bool `db:"twin_in_doubt"`
	// Secret is what markers and keys derive from.
	Secret []byte `db:"secret"`
	lifecycle.Incident
}

// Find looks up an agent's ID and a fingerprint, and reads the time.
func (s *Store) Find(query FindQuery) (FindResult, error) { return s.finds.Do(query) }

// isAskers is true of an operation o that the asking agent made for the same user.
const isAskers = `o.agent = asked.agent AND (asked.requester = '' OR asked.requester = ANY(o.audience))`

func (s *Store) findBatch(ctx context.Context, query []FindQuery) (found []FindResult, err error) {
	asked := pg.NewColumns(5)
	for _, one := range query {
		asked.Add(one.Agent, one.OperationID, one.Fingerprint, lifecycle.StubName(one.Agent, one.OperationID), strings.Join(approvals.RequesterTags(one.User), ""))
	}
	err = s.db.Select(ctx, &found, `
		SELECT statement_timestamp() AS now,
			coalesce((SELECT id FROM operations WHERE operation_id = asked.operation_id AND agent = asked.agent),
				(SELECT id FROM archived WHERE name = asked.stub)) AS existing,
			EXISTS (SELECT FROM operations WHERE fingerprint = asked.fingerprint AND in_doubt) OR coalesce(revised.in_doubt, false) OR coalesce((
				SELECT NOT EXISTS (SELECT FROM revisions r WHERE r.fingerprint = asked.fingerprint AND r.operation > errored.id
					AND (SELECT o.state = 'succeeded' AND `+isAskers+` FROM operations o WHERE o.id = r.operation))
				FROM (SELECT greatest(revised.errored, (SELECT id FROM operations o
					WHERE o.fingerprint = asked.fingerprint AND o.state = 'errored' AND `+isAskers+` ORDER BY id DESC LIMIT 1)) AS id) AS errored
				WHERE errored.id IS NOT NULL), false) AS twin_in_doubt,
			secret, `+IncidentColumns+`
		FROM lineage, unnest($1::text[], $2::text[], $3::bytea[], $4::uuid[], $5::text[])
			WITH ORDINALITY AS asked(agent, operation_id, fingerprint, stub, requester, n),
			LATERAL (SELECT bool_or(o.in_doubt) AS in_doubt, max(o.id::text) FILTER (WHERE o.state = 'errored' AND `+isAskers+`)::uuid AS errored
				FROM `+hadContent("asked.fingerprint")+`) AS revised
		WHERE lineage.id = 1 ORDER BY n`,
		pg.Args(asked)...)
	for i := range found {
		found[i].Operators = s.config.Operators
	}
	return found, err
}

// HadContent reports whether any revision of an operation had this fingerprint.
func (s *Store) HadContent(ctx context.Context, id uuid.UUID, fingerprint []byte) (had bool, err error) {
	err = s.db.Get(ctx, &had, `SELECT EXISTS (SELECT FROM revisions WHERE operation = $1 AND fingerprint = $2)`, id, fingerprint)
	return had, err
}

// InsertRequest is an operation on its way in.
type InsertRequest struct {
	*lifecycle.Change
	// Search is set if it is known only by its content.
	Search *EqualSearch
}

// Size is about how many bytes storing it takes.
func (n InsertRequest) Size() int { return sizeOf(n.Change) }

// Insert stores a new operation, within its agent's limits. It returns ErrConflict if its
// ID, its business key, its room under a cap or its grant's last use has been taken meanwhile, or if an equal write has come first.
func (s *Store) Insert(n InsertRequest) error {
	ownErr, batchErr := s.admissions[n.Agent].Do(n)
	return s.afterBatch(n.Change, cmp.Or(batchErr, ownErr))
}

// SaveAmended is Save for an agent's amendment of was, made with that key. Like a new operation,
// it is refused if the key has been revoked meanwhile, or if it adds to the pending ones past their limit.
func (s *Store) SaveAmended(ctx context.Context, c *lifecycle.Change, was lifecycle.State, keyID string) error {
	err := s.db.Locked(ctx, agentLock(c.Agent), func(tx pg.DB) error {
		admission, _, err := s.readAdmission(ctx, tx, []InsertRequest{{Change: c}})
		if err != nil {
			return err
		}
		if err := admission.AdmitAmendment(c, was, keyID); err != nil {
			return err
		}
		stored, err := s.write(ctx, tx, []*lifecycle.Change{c})
		if err == nil && len(stored) == 0 {
			return ErrConflict
		}
		return err
	})
	if err == nil {
		s.saved(c)
	}
	return err
}

// OpenOf lists an agent's open operations, once those that are being admitted have been.
func (s *Store) OpenOf(ctx context.Context, agent string) (ids []uuid.UUID, err error) {
	err = s.db.Locked(ctx, agentLock(agent), func(tx pg.DB) error {
		return tx.Select(ctx, &ids, `SELECT id FROM operations WHERE agent = $1 AND `+IsOpen, agent)
	})
	return ids, err
}

func agentLock(agent string) string { return "agent " + agent }

// admitBatch inserts new operations of one agent, under that agent's lock.
func (s *Store) admitBatch(ctx context.Context, newcomers []InsertRequest) ([]error, error) {
	var errs []error
	err := s.db.Locked(ctx, agentLock(newcomers[0].Agent), func(tx pg.DB) (err error) {
		var admitted []*lifecycle.Change
		if admitted, errs, err = s.admit(ctx, tx, newcomers); err == nil {
			_, err = s.write(ctx, tx, admitted)
		}
		return err
	})
	if IsBadRow(err) && len(newcomers) > 1 {
		return oneByOne(ctx, newcomers, s.admitBatch), nil
	}
	return errs, err
}

// Admit counts new operations of the locked agent against its limits. The step must return a change for each
// one that is admitted. errs says for each newcomer why it was not, as Insert would.
func (l *Locked) Admit(ctx context.Context, newcomers []InsertRequest) (admitted []*lifecycle.Change, errs []error, err error) {
	return l.store.admit(ctx, l.tx, newcomers)
}

// admit stores the run steps and the grants' uses that the admitted operations take, but not those operations.
func (s *Store) admit(ctx context.Context, tx pg.DB, newcomers []InsertRequest) (admitted []*lifecycle.Change, errs []error, err error) {
	admission, takenIDs, err := s.readAdmission(ctx, tx, newcomers)
	if err != nil {
		return nil, nil, err
	}
	grants, err := readGrantUses(ctx, tx, newcomers)
	if err != nil {
		return nil, nil, err
	}
	errs = make([]error, len(newcomers))
	for i, c := range newcomers {
		isKnown := slices.Contains(takenIDs, c.OperationID)
		if c.Search != nil && !isKnown {
			if isKnown, err = c.Search.isOutdated(ctx, tx, admitted); err != nil {
				return nil, nil, err
			}
		}
		if isKnown || admission.MissedIncident(c.Change) || grants.isSpent(c.Change) {
			errs[i] = ErrConflict
		} else if errs[i] = admission.Admit(c.Change); errs[i] == nil {
			admitted, takenIDs = append(admitted, c.Change), append(takenIDs, c.OperationID)
			grants.take(c.Change)
		}
	}
	if err := grants.save(ctx, tx); err != nil {
		return nil, nil, err
	}
	return admitted, errs, saveRuns(ctx, tx, newcomers[0].Agent, admission.Runs)
}

func (s *Store) readAdmission(ctx context.Context, tx pg.DB, changes []InsertRequest) (_ *Admission, takenIDs []string, err error) {
	agent := changes[0].Agent
	var ids, runNames, keys []string
	for _, c := range changes {
		ids, keys = append(ids, c.OperationID), append(keys, c.AgentKeys...)
		if c.Run != "" {
			runNames = append(runNames, c.Run)
		}
	}
	// notGoneBack fails this read after an unnoticed restore. Otherwise the incident could open between it and the insert, and miss the new operation.
	var used struct {
		Pending int            `db:"pending"`
		Taken   pq.StringArray `db:"taken"`
		Revoked pq.StringArray `db:"revoked"`
		Noticed sql.NullTime   `db:"noticed_at"`
	}
	err = tx.Get(ctx, &used, `
		SELECT (SELECT count(*) FROM operations WHERE state = 'pending' AND agent = $2) AS pending,
			ARRAY(SELECT operation_id FROM operations WHERE operation_id = ANY($3::text[]) AND agent = $2) AS taken,
			ARRAY(SELECT id FROM agent_keys WHERE id = ANY($4::text[]) AND revoked_at IS NOT NULL) AS revoked,
			(SELECT noticed_at FROM lineage WHERE id = 1 AND `+notGoneBack+`) AS noticed_at`,
		s.witness.argument(), agent, pg.Array(ids), pg.Array(keys))
	if err != nil {
		return nil, nil, err
	}
	runs, err := loadRuns(ctx, tx, agent, runNames)
	admission := &Admission{Limits: s.config.Agents[agent], Pending: used.Pending, Runs: runs, RevokedKeys: used.Revoked, NoticedAt: used.Noticed.Time}
	return admission, used.Taken, err
}
