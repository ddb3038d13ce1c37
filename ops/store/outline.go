package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/renames"
)

// sentCharges has the charges that still count. Those of a waiting operation are left out, since it is charged again
// under a new configuration.
const sentCharges = `SELECT FROM cap_charges c LEFT JOIN operations o ON o.id = c.operation
	WHERE c.until > statement_timestamp() AND c.amount > 0 AND coalesce(o.state, '') NOT IN ('pending', 'queued')`

// stateSQL has, for each kind of state, a query that gives a row if there is any. $1 has the risk's names.
var stateSQL = map[renames.State]string{
	renames.HeldKeys: `
		SELECT FROM operations WHERE tool = ANY($1::text[]) AND business_key IS NOT NULL
			AND coalesce(key_held_until, 'infinity') > statement_timestamp() AND state NOT IN ('pending', 'queued')
		UNION ALL
		SELECT FROM archived WHERE tool = ANY($1::text[]) AND business_key IS NOT NULL
			AND coalesce(key_held_until, 'infinity') > statement_timestamp()`,
	renames.Totals:        sentCharges + ` AND c.cap = ANY($1::text[])`,
	renames.AgentTotals:   sentCharges + ` AND o.agent = ($1::text[])[1] AND c.cap = ANY(($1::text[])[2:])`,
	renames.Pause:         `SELECT FROM pauses WHERE scope = ANY($1::text[]) AND ended_at = 'infinity'`,
	renames.UnknownWrites: `SELECT FROM operations WHERE tool = ANY($1::text[]) AND state IN ('executing', 'unknown')`,
	renames.RecentWrites: `SELECT FROM operations WHERE agent = ANY($1::text[]) AND NOT is_read AND attempts > 0
		AND since > statement_timestamp() - interval '1 day'`,
	renames.Certain: `SELECT $1::text[]`,
}

// Occasion is why a configuration is adopted.
type Occasion int

// The occasions.
const (
	AtStart  Occasion = iota
	AtChange          // a reload of a changed configuration, which always takes charge
	AtReread          // a reload that changes nothing but secrets
)

// Adopt compares this store's configuration with the one before it. It finds the names under which its state is stored,
// or refuses a change that would lose some. A configuration that will not take charge only finds its names.
func (s *Store) Adopt(ctx context.Context, own renames.Outline, occasion Occasion) error {
	return s.db.AdHoc().Locked(pg.WithStatementTimeout(ctx, incidentTimeout), pauseLock, func(tx pg.DB) error {
		var stored struct {
			Outline                  []byte
			IsSuperseded, IsRestored bool
		}
		err := tx.Get(ctx, &stored, `SELECT outline, `+SupersededSQL("$1")+` AS is_superseded,
			database_has_moved() OR noticed_at IS NOT NULL AS is_restored FROM configuration, lineage`, s.config.Hash)
		if err != nil {
			return err
		}
		var before renames.Outline
		if err := json.Unmarshal(stored.Outline, &before); err != nil {
			return err
		}
		next := renames.Follow(before, own)
		s.config.StoredNames.Set(next)
		switch {
		case occasion == AtReread, occasion == AtStart && stored.IsSuperseded:
			return nil
		case occasion == AtStart && stored.IsRestored:
			// The changes since the backup were judged when they were made, and the incident holds every write.
		default:
			if err := refuseRisks(ctx, tx, renames.Risks(before, next)); err != nil {
				return err
			}
		}
		return saveOutline(ctx, tx, before, next)
	})
}

func refuseRisks(ctx context.Context, tx pg.DB, risks []renames.Risk) (problems error) {
	for _, risk := range risks {
		var isReal bool
		if err := tx.Get(ctx, &isReal, `SELECT EXISTS (`+stateSQL[risk.State]+`)`, pg.Array(risk.Names)); err != nil {
			return err
		}
		if isReal {
			problems = errors.Join(problems, errors.New(risk.Problem))
		}
	}
	if problems != nil {
		return fmt.Errorf("this configuration would make Countersign forget what was done:\n%w", problems)
	}
	return nil
}

func saveOutline(ctx context.Context, tx pg.DB, before, next renames.Outline) error {
	for was, is := range renames.RenamedTargets(before, next) {
		if err := copyPause(ctx, tx, was, is); err != nil {
			return err
		}
	}
	for _, agent := range renames.RemovedAgents(before, next) {
		if err := revokeKeysOf(ctx, tx, agent.Name); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `UPDATE configuration SET outline = $1`, lifecycle.Encode(next))
}

// copyPause keeps a renamed target paused. The old name stays paused, for the replicas that still use it.
func copyPause(ctx context.Context, tx pg.DB, was, is string) error {
	return tx.Exec(ctx, `
		INSERT INTO pauses (scope, started_at, actor, comment, added_reasons)
		SELECT 'target:' || $2, started_at, actor, comment, added_reasons FROM pauses
			WHERE scope = 'target:' || $1 AND ended_at = 'infinity'
		ON CONFLICT DO NOTHING`, was, is)
}

// revokeKeysOf keeps a removed agent's keys from working for a later agent of the same name.
func revokeKeysOf(ctx context.Context, tx pg.DB, agent string) error {
	var ids []string
	err := tx.Select(ctx, &ids, `UPDATE agent_keys SET revoked_at = statement_timestamp()
		WHERE agent = $1 AND revoked_at IS NULL RETURNING id`, agent)
	if err != nil {
		return err
	}
	for _, id := range ids {
		why := msg.AgentWasRemoved.Then(msg.KeyRevoked(id))
		e := audit.Event{Chain: identity.AgentActor(agent), Kind: msg.KindKeyRevoked, Actor: chain.System, Message: why}
		if err := audit.Write(ctx, tx, e); err != nil {
			return err
		}
	}
	return nil
}
