package outbound

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"

	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/tokens"
)

// TokenName names the successors of a configured refresh token. It follows the token and not the target,
// so a rename loses nothing, targets that share a token take turns with it, and a new token starts afresh.
func TokenName(o *config.OAuth2) string {
	return fmt.Sprintf("%s%x", tokens.TargetPrefix, sha256.Sum256([]byte(o.ClientID+"\x00"+o.RefreshToken)))
}

// UseTokens gives the account the store that oauth2.refresh_token needs.
func (a *Account) UseTokens(store *tokens.Store) { a.store.Store(store) }

// refresh uses oauth2.refresh_token. Every failure is an outage, so that the work waits until someone has mended it.
func (a *Account) refresh() (fetched, error) {
	store := a.store.Load()
	if store == nil {
		return fetched{}, outageError{
			errors.New("oauth2.refresh_token is not used without the database, since the provider may replace it"),
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	var token fetched
	exchange := func(ctx context.Context, stored *tokens.Token) (next *tokens.Token, err error) {
		token, next, err = a.exchangeRefreshToken(ctx, stored)
		return next, err
	}
	if err := store.Refresh(ctx, TokenName(a.oauth), exchange); err != nil {
		return fetched{}, outageError{err}
	}
	return token, nil
}

// exchangeRefreshToken returns the access token, and what to store, which is nil until the provider rotates ours.
func (a *Account) exchangeRefreshToken(ctx context.Context, stored *tokens.Token) (fetched, *tokens.Token, error) {
	current := cmp.Or(stored, &tokens.Token{Refresh: a.oauth.RefreshToken})
	a.secrets.addToken(current.Refresh)
	if shared := a.sharedToken(current); shared != nil {
		return fetched{Token: shared, isCached: true}, nil, nil
	}
	params := maps.Clone(a.grant.EndpointParams)
	params.Set("refresh_token", current.Refresh)
	token, err := a.ask(ctx, params)
	if err != nil {
		return fetched{}, nil, err
	}
	a.secrets.addToken(token.RefreshToken)
	if stored == nil && token.RefreshToken == a.oauth.RefreshToken {
		return fetched{Token: token}, nil, nil
	}
	next := &tokens.Token{
		Refresh: token.RefreshToken, Access: token.AccessToken, Type: token.TokenType, Expiry: token.Expiry,
		Request: a.request(),
	}
	return fetched{Token: token}, next, nil
}

// sharedToken returns the stored access token, if it will do. Replicas share it, since a refresh may revoke it.
func (a *Account) sharedToken(stored *tokens.Token) *oauth2.Token {
	token := &oauth2.Token{AccessToken: stored.Access, TokenType: stored.Type, Expiry: stored.Expiry}
	refused := a.refused.Load()
	if !token.Valid() || stored.Request != a.request() || refused != nil && refused.AccessToken == token.AccessToken {
		return nil
	}
	return token
}

// request identifies what an access token is asked for.
func (a *Account) request() string {
	return fmt.Sprintf("%q %q %q", a.grant.TokenURL, a.grant.Scopes, a.grant.EndpointParams.Encode())
}
