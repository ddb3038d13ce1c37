package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/tokens"
)

// Givers keeps the groups current of people whose grant or cover outlasts their sign-in. What the provider says of a
// person is trusted for max_age, so their refresh token is stored while they lend authority, and is used to ask again.
type Givers struct {
	DB       pg.DB
	Tokens   *tokens.Store
	Provider *Provider
	Log      *slog.Logger
}

// These are conditions on a row p of people.
const (
	lendsAuthority = `EXISTS (SELECT FROM delegations d WHERE d.giver = p.key AND d.revoked_at IS NULL
		AND d.expires_at > statement_timestamp())`
	lendsPastVouching = `EXISTS (SELECT FROM delegations d WHERE d.giver = p.key AND d.revoked_at IS NULL
		AND d.expires_at > greatest(p.vouched_until, statement_timestamp()))`
	hasToken = `EXISTS (SELECT FROM tokens WHERE name = '` + tokens.PersonPrefix + `' || p.key AND sealed IS NOT NULL)`
)

func tokenName(person identity.Person) string { return tokens.PersonPrefix + person.Key() }

// KeepToken moves a sign-in's refresh token to the store, if the person has a grant or cover that will need it.
// It replaces a stored one only if mayReplace is set. cookie is the sign-in's.
// A failure is only logged: it is as if the provider had given no token, which the pages explain.
func (g *Givers) KeepToken(ctx context.Context, cookie string, person identity.Person, mayReplace bool) {
	if err := g.keepToken(context.WithoutCancel(ctx), cookie, person, mayReplace); err != nil {
		g.Log.Error("a refresh token was not stored, so its owner's cover needs an operator's confirmation",
			"error", err)
	}
}

func (g *Givers) keepToken(ctx context.Context, cookie string, person identity.Person, mayReplace bool) error {
	var sealed [][]byte
	err := g.DB.Select(ctx, &sealed, `
		SELECT refresh_token FROM sign_ins, people p
		WHERE hash = $1 AND refresh_token IS NOT NULL AND p.key = $2 AND `+lendsPastVouching+`
			AND ($3 OR NOT `+hasToken+`)`, hash(cookie), person.Key(), mayReplace)
	if err != nil || len(sealed) == 0 {
		return err
	}
	refreshToken, err := cipherOf(cookie).Open(nil, nil, sealed[0], nil)
	if err != nil {
		return err
	}
	if err := g.Tokens.Put(ctx, tokenName(person), tokens.Token{Refresh: string(refreshToken)}); err != nil {
		return err
	}
	// It may be spent from now on.
	return g.DB.Exec(ctx, `UPDATE sign_ins SET refresh_token = NULL WHERE hash = $1`, hash(cookie))
}

// Interval is how often to call AskAgain. A provider that is down gets several tries before its last answer expires.
func (g *Givers) Interval() time.Duration {
	if g.Provider.config == nil {
		return time.Minute
	}
	return min(max(g.Provider.config.MaxAge/16, 100*time.Millisecond), time.Minute)
}

// AskAgain asks the provider about each giver whose last answer is in the final quarter of max_age.
// It deletes the tokens of those who lend nothing.
func (g *Givers) AskAgain(ctx context.Context) error {
	source := g.Provider.config.Source()
	var wanted []string
	err := g.DB.Select(ctx, &wanted, `SELECT $1 || key FROM people p WHERE `+hasToken+` AND `+lendsAuthority,
		tokens.PersonPrefix)
	if err != nil {
		return err
	}
	err = g.Tokens.Retain(ctx, tokens.PersonPrefix, wanted, g.Interval())
	if err != nil || source == "" || len(wanted) == 0 {
		return err
	}
	var due [][]byte
	err = g.DB.Select(ctx, &due, `
		SELECT person FROM people p
		WHERE source = $1 AND vouched_until < statement_timestamp() + make_interval(secs => $2)
			AND `+hasToken+` AND `+lendsPastVouching+` ORDER BY vouched_until DESC`,
		source, g.Provider.config.MaxAge.Seconds()/4)
	for i := 0; i < len(due) && ctx.Err() == nil; i++ {
		err = errors.Join(err, g.askAbout(ctx, due[i]))
	}
	return err
}

func (g *Givers) askAbout(ctx context.Context, stored []byte) error {
	var known identity.Person
	if err := json.Unmarshal(stored, &known); err != nil {
		return err
	}
	var granted *oauth2.Token
	exchange := func(ctx context.Context, token *tokens.Token) (_ *tokens.Token, err error) {
		if token == nil {
			return nil, nil // Another replica has just deleted it.
		}
		granted, err = g.Provider.refresh(ctx, token.Refresh)
		if errors.Is(err, errNotVouched) {
			return nil, g.withdraw(ctx, known)
		} else if err != nil {
			return nil, err
		}
		return &tokens.Token{Refresh: granted.RefreshToken}, nil
	}
	err := g.Tokens.Refresh(ctx, tokenName(known), exchange)
	if err == nil && granted != nil {
		err = g.renew(ctx, granted, known)
	}
	if err != nil {
		return fmt.Errorf("the provider was not asked about %s: %w", known.Label(), err)
	}
	return nil
}

// renew stores what the provider now says of a person, unless the configuration has ended their authority meanwhile.
func (g *Givers) renew(ctx context.Context, granted *oauth2.Token, known identity.Person) error {
	person, err := g.Provider.personOf(ctx, granted, known)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(person)
	if err != nil {
		return err
	}
	return g.DB.Exec(ctx, `
		UPDATE people SET person = $3, memberships = coalesce($4::text[], '{}'), signed_in_at = statement_timestamp(),
			vouched_until = statement_timestamp() + make_interval(secs => $5)
		WHERE key = $1 AND source = $2`,
		known.Key(), g.Provider.config.Source(), string(encoded), pg.Array(person.StorableMemberships()),
		g.Provider.config.MaxAge.Seconds())
}

// withdraw stops a person's grants and cover until they sign in again or an operator confirms it.
// It ends their sign-ins, and voids their approvals.
func (g *Givers) withdraw(ctx context.Context, person identity.Person) error {
	err := g.DB.Tx(ctx, func(tx pg.DB) error {
		err := tx.Exec(ctx, `
			WITH lapsed AS (
				UPDATE people SET vouched_until = least(vouched_until, statement_timestamp()) WHERE key = $1),
			signed_out AS (DELETE FROM sign_ins WHERE person_key = $1),
			unconfirmed AS (UPDATE delegations SET confirmed_until = NULL, confirmed_by = ''
				WHERE giver = $1 AND confirmed_until > statement_timestamp())
			INSERT INTO lost_memberships VALUES ($1, '', statement_timestamp())
			ON CONFLICT (person, membership) DO UPDATE SET lost_at = excluded.lost_at`, person.Key())
		if err != nil {
			return err
		}
		why := msg.NotVouchedFor(person.Label())
		return record(ctx, tx, signInStream(person), msg.KindNotVouchedFor, chain.System, why)
	})
	if err != nil {
		return err
	}
	return g.Tokens.Delete(ctx, tokenName(person))
}

// refresh spends a person's refresh token. Its error quotes nothing of the reply but its status and code.
func (p *Provider) refresh(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	discovered, err := p.discover()
	if err != nil {
		return nil, err
	}
	// The caller sets a longer time limit than the client's.
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: p.client.Transport})
	granted, err := p.endpoint.Ask(func(style oauth2.AuthStyle) (*oauth2.Token, error) {
		return p.oauth(discovered, style).TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	})
	if tokens.IsSpent(err) {
		return nil, errNotVouched
	}
	if refusal, isAnswer := errors.AsType[*oauth2.RetrieveError](err); isAnswer {
		return nil, fmt.Errorf("the token endpoint answered %d %.60s", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	return granted, err
}

// errNotVouched says that the provider refuses a person's refresh token: they were disabled, or it has expired.
var errNotVouched = errors.New("the provider refused the refresh token")

// personOf returns who a refresh says that known is now. A provider need not send an ID token with it.
func (p *Provider) personOf(ctx context.Context, grant *oauth2.Token, known identity.Person) (identity.Person, error) {
	discovered, err := p.discover()
	if err != nil {
		return known, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	raw, _ := grant.Extra("id_token").(string)
	if raw == "" {
		info, isRead := userInfo(ctx, discovered, grant, known.Subject)
		if !isRead {
			return known, errors.New("the provider sent no ID token, and its userinfo could not be read")
		}
		return info.person(known.Issuer, p.config.GroupsClaim), nil
	}
	id, err := p.verify(ctx, raw, "ID token")
	if err != nil {
		return known, err
	}
	if id.user.Key() != known.Key() || !p.isOurs(id) {
		return known, errors.New("the ID token is another person's, or another client's")
	}
	person := p.completeFromUserInfo(ctx, discovered, grant, id)
	if person.GroupsUnread {
		return known, errors.New("the provider's userinfo could not be read")
	}
	return person, nil
}
