package idp

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

const offlineScope = "offline_access"

// OfferRefreshTokens gives a refresh token to each sign-in that asks for offline_access. Each use replaces it.
func (p *Provider) OfferRefreshTokens() { p.offersRefresh.Store(true) }

// SetGroups changes a persona's groups.
func (p *Provider) SetGroups(subject string, groups ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.groups[subject] = groups
}

// RevokeRefreshTokens ends a persona's, as disabling their account would.
func (p *Provider) RevokeRefreshTokens(subject string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.refresh, func(_ string, g grant) bool { return g.persona.Subject == subject })
}

// RefreshTokens returns those that are good now.
func (p *Provider) RefreshTokens() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.refresh))
}

func (p *Provider) isOffline(g grant) bool {
	return p.offersRefresh.Load() && slices.Contains(strings.Fields(g.request.Get("scope")), offlineScope)
}

// redeemRefreshToken spends a refresh token.
func (p *Provider) redeemRefreshToken(form url.Values) (grant, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g, isGood := p.refresh[form.Get("refresh_token")]
	delete(p.refresh, form.Get("refresh_token"))
	return g, isGood
}

// current returns the persona with the groups that they have now.
func (p *Provider) current(persona Persona) Persona {
	p.mu.Lock()
	defer p.mu.Unlock()
	if groups, isChanged := p.groups[persona.Subject]; isChanged {
		persona.Groups = groups
	}
	return persona
}
