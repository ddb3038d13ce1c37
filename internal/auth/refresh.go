package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/tokens"
)

// lastingToken returns the refresh token of a sign-in, unless it ends with the person's session at the provider.
// Keycloak gives such a token to every sign-in, with its lifetime.
func lastingToken(granted *oauth2.Token, login Login) string {
	lifetime, _ := granted.Extra("refresh_expires_in").(float64)
	if lifetime > 0 && !login.IsLasting {
		return ""
	}
	return granted.RefreshToken
}

// refresh spends a person's refresh token. Its error quotes nothing of the reply but its status and code.
func (p *Provider) refresh(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	discovered, err := p.discover()
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: p.client.Transport}) // The caller sets a longer time limit than the client's.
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

// errNotVouched says that the provider refuses a person's refresh token. They may have been disabled, or it may have run out.
var errNotVouched = errors.New("the provider refused the refresh token")

// personOf returns who a refresh says that known is now. A provider need not send an ID token with it.
func (p *Provider) personOf(ctx context.Context, granted *oauth2.Token, known identity.Person) (identity.Person, error) {
	discovered, err := p.discover()
	if err != nil {
		return known, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	raw, _ := granted.Extra("id_token").(string)
	if raw == "" {
		info, isRead := userInfo(ctx, discovered, granted, known.Subject)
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
	person := p.completeFromUserInfo(ctx, discovered, granted, id)
	if person.GroupsUnread {
		return known, errors.New("the provider's userinfo could not be read")
	}
	return person, nil
}
