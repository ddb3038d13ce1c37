package config

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Source identifies the settings that say who a person is and which groups they have. It is empty if o is nil.
// Another client may be given other subjects and roles, and another claim holds other groups.
func (o *OIDC) Source() string {
	if o == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.TrimRight(o.Issuer, "/") + "\x00" + o.ClientID + "\x00" + o.GroupsClaim))
	return hex.EncodeToString(sum[:12])
}

// IsIssuer reports whether issuer is the configured one, with or without a trailing slash. o may be nil.
func (o *OIDC) IsIssuer(issuer string) bool {
	return o != nil && strings.TrimRight(issuer, "/") == strings.TrimRight(o.Issuer, "/")
}
