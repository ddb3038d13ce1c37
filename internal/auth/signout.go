package auth

import "net/url"

// SignedOutPath is the page that a sign-out leads to.
const SignedOutPath = "/auth/signed-out"

// maxTokenHint keeps the address of a sign-out within what proxies accept. Without the hint, a provider asks the person to confirm.
const maxTokenHint = 3500

// EndSessionURL returns where a browser ends its session at the provider, or "" if the provider has no such address or cannot be reached.
//
// It names no post_logout_redirect_uri, since a provider refuses one that was not registered.
// Amazon Cognito requires a logout_uri in its place, which other providers ignore.
func (p *Provider) EndSessionURL(idToken string) string {
	discovered, err := p.discover()
	if err != nil {
		return ""
	}
	address, err := url.Parse(discovered.EndSession)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return ""
	}
	query := address.Query()
	query.Set("client_id", p.config.ClientID)
	query.Set("logout_uri", p.baseURL+SignedOutPath)
	if idToken != "" && len(idToken) <= maxTokenHint {
		query.Set("id_token_hint", idToken)
	}
	address.RawQuery = query.Encode()
	return address.String()
}
