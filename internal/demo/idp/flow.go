package idp

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/demo/site"
)

const offlineScope = "offline_access"

// RFC 6749, section 4.1.2, recommends ten minutes at most.
const codeLifetime = 10 * time.Minute

//go:embed picker.html
var picker string

// The kinds of grant. The first two are also values of grant_type.
const codeGrant, refreshGrant, accessGrant = "authorization_code", "refresh_token", "access_token"

// grant is what a code or a token stands for.
type grant struct {
	kind    string
	persona Persona
	request url.Values // the authorization request
	expires time.Time
}

// authorize draws a form that posts back to the same URL, so the request travels in the query.
// The post issues a code for the persona, and leads back to the client.
func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	request, subject := r.URL.Query(), r.PostFormValue("persona")
	back, badURL := url.Parse(request.Get("redirect_uri"))
	i := slices.IndexFunc(p.options.Personas, func(persona Persona) bool { return persona.Subject == subject })
	switch err := cmp.Or(p.checkAuthorization(request), badURL); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case r.Method != http.MethodPost:
		p.options.Language.Render(w, picker, p.options.Personas)
	case i < 0:
		http.Error(w, "no such persona", http.StatusBadRequest)
	default:
		g := grant{persona: p.options.Personas[i], request: request, expires: time.Now().Add(codeLifetime)}
		g.persona.Name = p.options.Language.T(g.persona.Name)
		query := back.Query()
		query.Set("code", p.issue(codeGrant, g))
		query.Set("state", request.Get("state"))
		back.RawQuery = query.Encode()
		http.Redirect(w, r, back.String(), http.StatusSeeOther)
	}
}

func (p *Provider) checkAuthorization(request url.Values) error {
	switch {
	case request.Get("client_id") != p.options.ClientID:
		return errors.New("unknown client_id")
	case !slices.Contains(p.options.RedirectURIs, request.Get("redirect_uri")):
		return errors.New("redirect_uri is not registered")
	case request.Get("response_type") != "code":
		return errors.New("response_type must be code")
	case !slices.Contains(strings.Fields(request.Get("scope")), "openid"):
		return errors.New("scope must include openid")
	case request.Get("code_challenge_method") != "S256" || request.Get("code_challenge") == "":
		return errors.New("PKCE with S256 is required")
	}
	return nil
}

// issue files a grant under a new secret.
func (p *Provider) issue(kind string, g grant) string {
	g.kind = kind
	secret := rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.grants[secret] = g
	return secret
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	if !p.isClient(r) {
		refuse(w, http.StatusUnauthorized, "invalid_client")
		return
	}
	kind := r.PostFormValue("grant_type")
	if kind != codeGrant && kind != refreshGrant {
		refuse(w, http.StatusBadRequest, "unsupported_grant_type")
		return
	}
	g, ok := p.redeem(kind, r.PostForm)
	if !ok {
		refuse(w, http.StatusBadRequest, "invalid_grant")
		return
	}
	idToken, err := p.Mint(p.idClaims(g))
	if err != nil {
		refuse(w, http.StatusInternalServerError, "server_error")
		return
	}
	g.expires = time.Now().Add(tokenLifetime)
	reply := map[string]any{
		"token_type":   "Bearer",
		"access_token": p.issue(accessGrant, g),
		"expires_in":   int(tokenLifetime.Seconds()),
		"id_token":     idToken,
	}
	if p.OffersRefresh.Load() && slices.Contains(strings.Fields(g.request.Get("scope")), offlineScope) {
		reply["refresh_token"] = p.issue(refreshGrant, g)
	}
	site.WriteJSON(w, http.StatusOK, reply)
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

// redeem spends a code or a refresh token, whether or not the rest of the form is right.
func (p *Provider) redeem(kind string, form url.Values) (grant, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	secret := cmp.Or(form.Get("code"), form.Get("refresh_token"))
	g := p.grants[secret]
	delete(p.grants, secret)
	if groups, isChanged := p.groups[g.persona.Subject]; isChanged {
		g.persona.Groups = groups
	}
	isCodeValid := time.Now().Before(g.expires) && form.Get("redirect_uri") == g.request.Get("redirect_uri") &&
		oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) == g.request.Get("code_challenge")
	return g, g.kind == kind && (kind == refreshGrant || isCodeValid)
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
	if p.OmitsGroups.Load() {
		delete(claims, "groups")
	}
	return claims
}

func (p *Provider) userinfo(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	g := p.grants[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	p.mu.Unlock()
	if g.kind != accessGrant || time.Now().After(g.expires) || p.RefusesUserInfo.Load() {
		refuse(w, http.StatusUnauthorized, "invalid_token")
		return
	}
	site.WriteJSON(w, http.StatusOK, g.persona.Identity())
}

func refuse(w http.ResponseWriter, status int, code string) {
	site.WriteJSON(w, status, map[string]string{"error": code})
}
