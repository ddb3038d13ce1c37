package idp

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	if !p.isClient(r) {
		refuse(w, http.StatusUnauthorized, "invalid_client")
		return
	}
	redeemers := map[string]func(url.Values) (grant, bool){"authorization_code": p.redeem, "refresh_token": p.redeemRefreshToken}
	redeem := redeemers[r.PostFormValue("grant_type")]
	if redeem == nil {
		refuse(w, http.StatusBadRequest, "unsupported_grant_type")
		return
	}
	g, ok := redeem(r.PostForm)
	if !ok {
		refuse(w, http.StatusBadRequest, "invalid_grant")
		return
	}
	g.persona = p.current(g.persona)
	idToken, err := p.Mint(p.idClaims(g))
	if err != nil {
		refuse(w, http.StatusInternalServerError, "server_error")
		return
	}
	g.expires = time.Now().Add(tokenLifetime)
	reply := map[string]any{
		"token_type":   "Bearer",
		"access_token": p.issue(p.access, g),
		"expires_in":   int(tokenLifetime.Seconds()),
		"id_token":     idToken,
	}
	if p.isOffline(g) {
		reply["refresh_token"] = p.issue(p.refresh, g)
	}
	writeJSON(w, http.StatusOK, reply)
}

func (p *Provider) isClient(r *http.Request) bool {
	id, secret := r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		// RFC 6749, section 2.3.1: both are form-encoded. What does not decode is empty, and so is refused.
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	return id == p.options.ClientID && subtle.ConstantTimeCompare([]byte(secret), []byte(p.options.ClientSecret)) == 1
}

// redeem spends a code, whether or not the rest of the form is right.
func (p *Provider) redeem(form url.Values) (grant, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.codes[form.Get("code")]
	delete(p.codes, form.Get("code"))
	return g, time.Now().Before(g.expires) &&
		form.Get("redirect_uri") == g.request.Get("redirect_uri") &&
		oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) == g.request.Get("code_challenge")
}

// idClaims lets a persona's own claims win, so that a test can ask for a wrong aud or nonce.
func (p *Provider) idClaims(g grant) map[string]any {
	claims := g.persona.Identity()
	claims["aud"] = p.options.ClientID
	if nonce := g.request.Get("nonce"); nonce != "" {
		claims["nonce"] = nonce
	}
	if g.request.Has("max_age") {
		claims["auth_time"] = time.Now().Unix() // There is no session here, so the persona has just been picked.
	}
	overlay(claims, g.persona.Claims)
	if p.omitGroups.Load() {
		delete(claims, "groups")
	}
	return claims
}

func (p *Provider) userinfo(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	g := p.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	p.mu.Unlock()
	if time.Now().After(g.expires) || p.noUserInfo.Load() {
		refuse(w, http.StatusUnauthorized, "invalid_token")
		return
	}
	writeJSON(w, http.StatusOK, g.persona.Identity())
}

func refuse(w http.ResponseWriter, status int, code string) {
	writeJSON(w, status, map[string]string{"error": code})
}
