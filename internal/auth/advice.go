package auth

import (
	"regexp"
	"slices"
)

const googleIssuer = "https://accounts.google.com"

var cognitoIssuer = regexp.MustCompile(`^https://(issuer-)?cognito-idp\.[a-z0-9-]+\.amazonaws\.com/`)

// SignOutAdvice says what must be set up at the provider for a sign-out to work, or returns "".
func (p *Provider) SignOutAdvice() string {
	if p.config == nil || !cognitoIssuer.MatchString(p.config.Issuer) {
		return ""
	}
	return "at Cognito, add " + p.baseURL + SignedOutPath + " to the app client's allowed sign-out URLs, or a sign-out ends on an error page there"
}

// FreshAdvice says why a tier with `fresh` may find nobody who can approve, or returns "". With mayAsk, it reads the discovery document.
func (p *Provider) FreshAdvice(mayAsk bool) string {
	if p.config.IsIssuer(googleIssuer) {
		return "Google cannot be made to ask for a new sign-in, and says when the last one was only to a verified app with " +
			"\"Session age claims\" turned on. Without that, nobody can approve in a tier with `fresh`. " +
			"With it, an approver must first sign out of Google, or use a private window"
	}
	if p.config == nil || !mayAsk {
		return ""
	}
	discovered, err := p.discover()
	if err != nil {
		return "the provider was not asked whether it supports `fresh`: " + err.Error()
	}
	if len(discovered.ClaimNames) > 0 && !slices.Contains(discovered.ClaimNames, "auth_time") {
		return "the provider does not list auth_time among its claims. Unless it sends that, nobody can approve in a tier with `fresh`"
	}
	return ""
}
