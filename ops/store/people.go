package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pg"
)

// KnownPerson is someone as their latest sign-in showed them.
type KnownPerson struct {
	identity.Person
	// Source is the provider's settings at that time, or identity.LocalIssuer. An earlier release left it empty.
	Source string
}

// PeopleOutside returns those whose authority has not been ended, and does not come from this source.
func (s *Store) PeopleOutside(ctx context.Context, source string) ([]KnownPerson, error) {
	var rows []struct {
		Person []byte
		Source string
	}
	err := s.db.Select(ctx, &rows, `SELECT person, source FROM people
		WHERE source = '' OR source NOT IN ('ended', $1)`, source)
	if err != nil {
		return nil, err
	}
	people := make([]KnownPerson, len(rows))
	for i, row := range rows {
		people[i].Source = row.Source
		if err := json.Unmarshal(row.Person, &people[i].Person); err != nil {
			return nil, err
		}
	}
	return people, nil
}

// UpdatePerson stores a person's groups, and who vouches for them. Approvals that rest on a lost group become void.
func (s *Store) UpdatePerson(ctx context.Context, p KnownPerson) error {
	encoded, err := json.Marshal(p.Person)
	if err != nil {
		return err
	}
	return s.db.Exec(ctx, `UPDATE people SET person = $2, memberships = coalesce($3::text[], '{}'), source = $4
		WHERE key = $1`, p.Key(), string(encoded), pg.Array(p.StorableMemberships()), p.Source)
}

// EndPeople ends the sign-ins of the people with these keys, and voids their approvals of what has not been sent.
// Like a revocation, it waits for the attempts that are being committed.
func (s *Store) EndPeople(ctx context.Context, keys map[string]bool) error {
	return s.db.Locked(ctx, pauseLock, func(tx pg.DB) error {
		signIns, err := signInsOf(ctx, tx, keys)
		if err != nil {
			return err
		}
		return tx.Exec(ctx, `
			WITH ended AS (UPDATE people SET source = 'ended' WHERE key = ANY($1::text[]) RETURNING key),
			signed_out AS (DELETE FROM sign_ins WHERE hash = ANY($2::bytea[]))
			INSERT INTO lost_memberships SELECT key, '', statement_timestamp() FROM ended
			ON CONFLICT (person, membership) DO UPDATE SET lost_at = excluded.lost_at`,
			pg.Array(slices.Collect(maps.Keys(keys))), pg.Array(signIns))
	})
}

// signInsOf reads the JSON here, since PostgreSQL's operators fail on a NUL anywhere in it.
func signInsOf(ctx context.Context, tx pg.DB, keys map[string]bool) (hashes [][]byte, err error) {
	var rows []struct{ Hash, Person []byte }
	err = tx.Select(ctx, &rows, `SELECT hash, person FROM sign_ins`)
	for _, row := range rows {
		var person identity.Person
		_ = json.Unmarshal(row.Person, &person) // What cannot be read signs nobody in.
		if keys[person.Key()] {
			hashes = append(hashes, row.Hash)
		}
	}
	return hashes, err
}

// LimitSignIns voids the sign-in links of all but these addresses, and caps a provider's word on a person at maxAge.
func (s *Store) LimitSignIns(ctx context.Context, addresses []string, maxAge time.Duration) error {
	return s.db.Exec(ctx, `
		WITH links AS (DELETE FROM login_links WHERE address <> ALL(coalesce($1::text[], '{}')))
		UPDATE people SET vouched_until = signed_in_at + make_interval(secs => $2)
		WHERE source <> $3 AND coalesce(vouched_until, 'infinity') > signed_in_at + make_interval(secs => $2)`,
		pg.Array(addresses), maxAge.Seconds(), identity.LocalIssuer)
}
