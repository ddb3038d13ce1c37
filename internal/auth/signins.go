package auth

import (
	"context"
	"database/sql"
	"encoding/hex"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/batch"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
)

// SignIns keeps who is signed in to the console. A person's groups are those
// that the provider last gave them, so max_age bounds how long a lost group lingers.
// Those of someone in the directory are always the directory's.
type SignIns struct {
	db                 pg.DB
	atProvider, byLink config.SignIn
	provider           *config.OIDC
	directory          identity.Directory
	rows               *batch.Batcher[[]byte, signInRow]
}

type signInRow struct {
	Person                 []byte
	CreatedAt, UsedAt, Now time.Time
	AuthenticatedAt        sql.NullTime
	MayCover               bool
}

// SignIn is one browser's sign-in.
type SignIn struct {
	identity.Person
	// AuthenticatedAt is when they proved who they are, or zero if that is not known.
	AuthenticatedAt time.Time
	// MayCover is false if they cover for nobody, which spares most requests a second read.
	MayCover bool
	token    string
	// isTouchDue is set when the last recorded use is old enough to be worth a write.
	isTouchDue bool
}

// CSRF returns the token that the sign-in's forms carry. It is derived from the cookie's secret.
func (s *SignIn) CSRF() string { return hex.EncodeToString(hash("csrf " + s.token)) }

// ErrSignedOut says that a token stands for no current sign-in.
var ErrSignedOut = fault.New(fault.Unauthenticated, msg.YouAreSignedOut)

// NewSignIns returns the store. With no provider in cfg, only people in the directory can be signed in.
func NewSignIns(db pg.DB, cfg *config.Config, directory identity.Directory) *SignIns {
	s := &SignIns{db: db, provider: cfg.OIDC, directory: directory}
	s.atProvider, s.byLink = cfg.SignInLimits()
	s.rows = batch.New(func(ctx context.Context, hashes [][]byte) (rows []signInRow, err error) {
		err = db.Select(ctx, &rows, `
			SELECT coalesce(p.person, s.person) AS person, authenticated_at, statement_timestamp() AS now,
				coalesce(created_at, 'epoch') AS created_at, coalesce(used_at, 'epoch') AS used_at, (
					SELECT coalesce(bool_or(EXISTS (
						SELECT FROM delegations WHERE holder = substr(entry, length('email:') + 1)
						AND revoked_at IS NULL AND expires_at > statement_timestamp() OFFSET 0)), true)
					FROM unnest(p.memberships) AS entry WHERE starts_with(entry, 'email:')) AS may_cover
			FROM unnest($1::bytea[]) WITH ORDINALITY AS asked(hash, n)
				LEFT JOIN sign_ins s USING (hash) LEFT JOIN people p ON p.key = s.person_key
			ORDER BY n`, pg.Array(hashes))
		return rows, err
	})
	return s
}

// MaxAge is the longest that any sign-in lasts.
func (s *SignIns) MaxAge() time.Duration { return max(s.atProvider.MaxAge, s.byLink.MaxAge) }

func (s *SignIns) limitsOf(person identity.Person) config.SignIn {
	if person.Issuer == identity.LocalIssuer {
		return s.byLink
	}
	return s.atProvider
}

// Start signs a person in, and returns the token for their cookie.
func (s *SignIns) Start(ctx context.Context, proof Proof) (string, error) {
	token := randomHex(32)
	return token, s.db.Tx(ctx, func(tx pg.DB) error { return s.insert(ctx, tx, token, proof) })
}

// insert also keeps the person's groups beyond this sign-in, for their grants, their cover and their mail.
// A provider's clock may be ahead of ours, so no proof counts as later than now.
func (s *SignIns) insert(ctx context.Context, tx pg.DB, token string, proof Proof) error {
	encoded, err := json.Marshal(proof.Person)
	if err != nil {
		return err
	}
	source := s.provider.Source()
	if proof.Issuer == identity.LocalIssuer {
		source = identity.LocalIssuer
	}
	var refreshToken any
	if proof.RefreshToken != "" {
		refreshToken = cipherOf(token).Seal(nil, nil, []byte(proof.RefreshToken), nil)
	}
	err = tx.Exec(ctx, `
		WITH expired AS (DELETE FROM sign_ins WHERE created_at < statement_timestamp() - make_interval(secs => $3)),
		known AS (
			INSERT INTO people (key, person, memberships, signed_in_at, source, vouched_until)
			VALUES ($7, $2, coalesce($8::text[], '{}'), statement_timestamp(), $9,
				CASE WHEN $10 THEN statement_timestamp() + make_interval(secs => $12) END)
			ON CONFLICT (key) DO UPDATE SET person = excluded.person, memberships = excluded.memberships,
				signed_in_at = excluded.signed_in_at, source = excluded.source, vouched_until = excluded.vouched_until)
		INSERT INTO sign_ins (hash, person, created_at, used_at, id_token, authenticated_at, refresh_token, person_key)
		VALUES ($1, $2, statement_timestamp(), statement_timestamp(), $4,
			CASE WHEN $5 THEN least($6, statement_timestamp()) END, $11, $7)`,
		hash(token), string(encoded), s.MaxAge().Seconds(), cipherOf(token).Seal(nil, nil, []byte(proof.IDToken), nil),
		!proof.At.IsZero(), proof.At, proof.Key(), pg.Array(proof.StorableMemberships()),
		source, source != identity.LocalIssuer, refreshToken, s.atProvider.MaxAge.Seconds())
	if err != nil {
		return err
	}
	return record(ctx, tx, signInStream(proof.Person), msg.KindSignedIn, proof.Actor(), msg.SignedIn)
}

// Find returns the sign-in that token stands for, or ErrSignedOut.
func (s *SignIns) Find(token string) (*SignIn, error) {
	row, err := s.rows.Do(hash(token))
	if err != nil {
		return nil, err
	}
	if row.Person == nil {
		return nil, ErrSignedOut
	}
	found := &SignIn{AuthenticatedAt: row.AuthenticatedAt.Time, MayCover: row.MayCover, token: token}
	if err := json.Unmarshal(row.Person, &found.Person); err != nil {
		return nil, err
	}
	limits, unused := s.limitsOf(found.Person), row.Now.Sub(row.UsedAt)
	if unused >= limits.IdleTimeout || row.Now.Sub(row.CreatedAt) >= limits.MaxAge {
		return nil, ErrSignedOut
	}
	found.isTouchDue = unused > min(limits.IdleTimeout/10, time.Minute)
	isStillKnown := s.provider.IsIssuer(found.Issuer)
	if found.Issuer == identity.LocalIssuer {
		found.Person, isStillKnown = s.directory.Find(found.Subject)
	}
	if !isStillKnown {
		return nil, ErrSignedOut
	}
	return found, nil
}

// Touch restarts the idle clock.
func (s *SignIns) Touch(ctx context.Context, in *SignIn) error {
	if !in.isTouchDue {
		return nil
	}
	return s.db.Exec(ctx, `UPDATE sign_ins SET used_at = statement_timestamp() WHERE hash = $1`, hash(in.token))
}

// End signs out, and returns the sign-in's ID token if it was kept.
func (s *SignIns) End(ctx context.Context, in *SignIn) (idToken string, err error) {
	err = s.db.Tx(ctx, func(tx pg.DB) error {
		var sealed [][]byte
		err := tx.Select(ctx, &sealed, `DELETE FROM sign_ins WHERE hash = $1 RETURNING id_token`, hash(in.token))
		if err != nil || len(sealed) == 0 {
			return err
		}
		opened, _ := cipherOf(in.token).Open(nil, nil, sealed[0], nil) // An older release kept none.
		idToken = string(opened)
		return record(ctx, tx, signInStream(in.Person), msg.KindSignedOut, in.Actor(), msg.SignedOut)
	})
	return idToken, err
}

func record(ctx context.Context, tx pg.DB, stream, kind, actor string, message msg.Message) error {
	return audit.Write(ctx, tx, audit.Event{Chain: stream, Kind: kind, Actor: actor, Message: message})
}

func signInStream(person identity.Person) string { return "sign-ins:" + person.Key() }
