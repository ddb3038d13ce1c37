package auth

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
)

const (
	// LinkPath is where sign-in links point. The link's token follows it.
	LinkPath = "/auth/link/"
	// LinkLife is how long a sign-in link can be used.
	LinkLife = 15 * time.Minute
)

// CreateLink returns the token of a link that signs person in, once. The configuration must name them.
func CreateLink(ctx context.Context, db pg.DB, person identity.Person, actor string) (string, error) {
	token := randomHex(32)
	return token, db.Tx(ctx, func(tx pg.DB) error {
		err := tx.Exec(ctx, `
			WITH expired AS (DELETE FROM login_links WHERE expires_at < statement_timestamp())
			INSERT INTO login_links VALUES ($1, $2, statement_timestamp() + make_interval(secs => $3))`,
			hash(token), person.Email, LinkLife.Seconds())
		if err != nil {
			return err
		}
		return record(ctx, tx, signInStream(person), msg.KindLinkCreated, actor, msg.LinkCreated(person.Email))
	})
}

const usableLink = ` FROM login_links WHERE hash = $1 AND expires_at > statement_timestamp()`

// PeekLink returns whom a link would sign in, without spending it: chat programs open links to preview them.
func (s *SignIns) PeekLink(ctx context.Context, link string) (identity.Person, error) {
	return s.personOfLink(ctx, s.db, `SELECT address`+usableLink, link)
}

// StartByLink spends a link, signs its person in, and returns the token for their cookie.
func (s *SignIns) StartByLink(ctx context.Context, link string) (string, error) {
	token := randomHex(32)
	return token, s.db.Tx(ctx, func(tx pg.DB) error {
		person, err := s.personOfLink(ctx, tx, `DELETE`+usableLink+` RETURNING address`, link)
		if err != nil {
			return err
		}
		now, err := tx.Now(ctx)
		if err != nil {
			return err
		}
		return s.insert(ctx, tx, token, Proof{Person: person, At: now})
	})
}

func (s *SignIns) personOfLink(ctx context.Context, db pg.DB, query, link string) (identity.Person, error) {
	var address string
	if err := db.Get(ctx, &address, query, hash(link)); errors.Is(err, sql.ErrNoRows) {
		return identity.Person{}, fault.New(fault.Unauthenticated, msg.LinkUnusable)
	} else if err != nil {
		return identity.Person{}, err
	}
	person, isNamed := s.directory.Find(address)
	if !isNamed {
		return identity.Person{}, fault.New(fault.Unauthenticated, msg.LinkPersonUnknown(address))
	}
	return person, nil
}
