package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Due is the work that time, or another replica, has made due.
type Due struct {
	Targets pq.StringArray
	// Probes names the unreachable targets whose next probe is due.
	Probes pq.StringArray
	// Alarms is set when some operation's timer is due.
	Alarms bool
	// HasFollowers is set when an operation awaits another, and ObjectReads when a replica asks this one for a read.
	HasFollowers, ObjectReads bool
	// HasMoved is set when the database has been restored or has failed over, and no replica has dealt with that yet.
	HasMoved bool
}

// Poll asks what is due, in one indexed query.
func (s *Store) Poll(ctx context.Context) (due Due, err error) {
	var names, urls []string
	for name, target := range s.config.Targets {
		names = append(names, name)
		urls = append(urls, target.URL)
	}
	err = s.db.Get(ctx, &due, `
		SELECT ARRAY(SELECT name FROM unnest($1::text[]) AS name
				WHERE (SELECT min(due_at) FROM open_operations
					WHERE target = name) <= statement_timestamp()) AS targets,
			ARRAY(SELECT name FROM unnest($1::text[], $3::text[]) AS ours(name, url) JOIN targets USING (name, url)
				WHERE probe_at <= statement_timestamp()) AS probes,
			coalesce((SELECT min(alarm_at)
				FROM open_operations) <= statement_timestamp(), false) AND `+InChargeSQL("$2")+` AS alarms,
			(SELECT id FROM open_operations WHERE awaited IS NOT NULL ORDER BY id LIMIT 1) IS NOT NULL AS has_followers,
			EXISTS (SELECT FROM object_reads WHERE process = $4 AND request IS NOT NULL) AS object_reads,
			database_has_moved() OR has_gone_back($5) AS has_moved`,
		pg.Array(names), s.config.Hash, pg.Array(urls), Process, s.witness.argument())
	return due, err
}

// DueTimers returns operations whose timer is due, longest overdue first.
func (s *Store) DueTimers(ctx context.Context, limit int) ([]*lifecycle.Operation, error) {
	return selectBatch(ctx, s.db, `open_operations o WHERE o.alarm_at <= statement_timestamp() AND `+notSetAside+`
		ORDER BY o.alarm_at LIMIT $1`, limit)
}

// SaveAll commits background changes. One that conflicts is skipped, for the next round to find if it is still due.
func (s *Store) SaveAll(ctx context.Context, changes []*lifecycle.Change) error {
	return s.saveOrSetAside(ctx, changes, func(changes []*lifecycle.Change) error {
		var stored []*Write
		err := s.db.Tx(ctx, func(tx pg.DB) (err error) {
			stored, err = s.write(ctx, tx, changes...)
			return err
		})
		if err == nil {
			s.saved(stored...)
		}
		return err
	})
}

// IDsInState lists the operations in an open state, oldest first.
func (s *Store) IDsInState(ctx context.Context, state lifecycle.State) (ids []uuid.UUID, err error) {
	err = s.db.Select(ctx, &ids, `SELECT id FROM open_operations WHERE state = $1 ORDER BY id`, state)
	return ids, err
}
