package auth

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/jsondata"
)

// UserWithClaims makes up a user from claims that nobody has verified, to try rules with.
func UserWithClaims(cfg *config.OIDC, raw []byte) (*identity.User, error) {
	if cfg == nil {
		cfg = config.DefaultOIDC()
	}
	c, raw, err := readClaims(func(into any) error { return json.Unmarshal(raw, into) })
	return &identity.User{Person: c.person(cfg.Issuer, cfg.GroupsClaim), Claims: raw}, err
}

type claims map[string]any

// readClaims decodes claims through unmarshal, which is the Claims method of a token or of a userinfo reply.
func readClaims(unmarshal func(any) error) (claims, jsontext.Value, error) {
	var raw jsontext.Value
	if err := unmarshal(&raw); err != nil {
		return nil, nil, err
	}
	decoded, err := jsondata.Decode(raw)
	object, ok := decoded.(map[string]any)
	if err != nil || !ok {
		return nil, nil, errors.New("the claims are not a JSON object")
	}
	raw, err = jsondata.Encode(object)
	return object, raw, err
}

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

func (c claims) person(issuer, groupsClaim string) identity.Person {
	groups, sent := c.groups(groupsClaim)
	elsewhere, _ := c["_claim_names"].(map[string]any)
	return identity.Person{
		Issuer:         issuer,
		Subject:        c.text("sub"),
		Name:           cmp.Or(c.text("name"), c.text("preferred_username")),
		Email:          c.text("email"),
		EmailVerified:  c["email_verified"] == true || strings.EqualFold(c.text("email_verified"), "true"),
		Groups:         groups,
		Aliases:        c.aliases(),
		GroupsWithheld: !sent && (elsewhere[groupsClaim] != nil || c["hasgroups"] == true),
	}
}

// authTime is when the person last proved who they are, or zero if the provider does not say.
func (c claims) authTime() time.Time {
	seconds, err := strconv.ParseFloat(expr.Format(c["auth_time"]), 64)
	if err != nil || seconds <= 0 || seconds > math.MaxUint32 {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0)
}

// aliases reads the user name, Entra's oid and upn, and Okta's uid, which holds the subject of its ID token.
func (c claims) aliases() []string {
	aliases := []string{c.text("oid"), c.text("upn"), c.text("uid"), c.text("preferred_username")}
	return slices.DeleteFunc(aliases, func(alias string) bool { return alias == "" })
}

// client is the OAuth client that the token was issued to, under the names of RFC 9068, OIDC, Okta and Entra.
func (c claims) client() string {
	return cmp.Or(c.text("client_id"), c.text("azp"), c.text("cid"), c.text("appid"))
}

// isIDToken reports whether the token has a nonce, or names its type as Keycloak and Cognito do.
func (c claims) isIDToken() bool {
	return c.text("nonce") != "" || c.text("typ") == "ID" || c.text("token_use") == "id"
}

// isClientCredentials reports whether the token was issued to a program. No
// standard claim says so, and each provider has its own convention.
func (c claims) isClientCredentials() bool {
	subject := c.text("sub")
	grant := strings.ReplaceAll(cmp.Or(c.text("gty"), c.text("grant_type")), "-", "_")
	client := cmp.Or(c.text("azp"), c.text("client_id"), c.text("clientId"))
	return subject == c.text("client_id") || subject == c.text("azp") || // RFC 9068
		subject == c.text("cid") || // Okta
		grant == "client_credentials" || strings.HasSuffix(subject, "@clients") || // Auth0
		c.text("idtyp") == "app" || subject == c.text("appid") || // Entra
		subject == c.text("oid") && c.text("idtyp") != "user" || // Entra
		strings.EqualFold(c.text("preferred_username"), "service-account-"+client) || // Keycloak
		strings.HasSuffix(c.text("email"), ".gserviceaccount.com") // Google
}

// groups reads a list, the lone string that ADFS sends for one group, or an
// object whose keys are the groups, as Zitadel sends.
func (c claims) groups(name string) (groups []string, sent bool) {
	switch value := c.find(name).(type) {
	case string:
		return []string{value}, true
	case []any:
		for _, element := range value {
			if group, ok := element.(string); ok && !strings.ContainsRune(group, 0) {
				groups = append(groups, group)
			}
		}
		return groups, true
	case map[string]any:
		return slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(group string) bool {
			return value[group] == nil || value[group] == false || strings.ContainsRune(group, 0)
		}), true
	default:
		return nil, false
	}
}

// find looks name up as one key, since Auth0's claim names are URLs, and then as a path such as realm_access.roles.
func (c claims) find(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	for dot, r := range name { // Any dot may be the separator, since a key such as a client's ID can hold dots too.
		if nested, ok := c[name[:dot]].(map[string]any); ok && r == '.' {
			if value := claims(nested).find(name[dot+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}
