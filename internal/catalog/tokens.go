package catalog

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/tokens"
)

// unconfiguredTokenLife is how long the successor of a refresh token is kept once no configuration has it. A rollback may need it.
const unconfiguredTokenLife = 30 * 24 * time.Hour

func (c *Catalog) checkSecretKey() {
	if c.Has("secret_key") && len(strings.TrimSpace(c.SecretKey)) < tokens.MinKeyLength {
		c.Errorf("secret_key", "needs at least %d random characters, such as `openssl rand -hex 32` prints", tokens.MinKeyLength)
	}
}

// KeySource says where secret_key is.
func (c *Catalog) KeySource() tokens.KeySource {
	return tokens.KeySource{Value: c.SecretKey, File: filepath.Join(c.stateFolder(), "secret_key")}
}

// HasRefreshToken reports whether reaching the target takes the token store.
func (t *Target) HasRefreshToken() bool { return t.OAuth2 != nil && t.OAuth2.RefreshToken != "" }

// UseTokens gives the store to the targets.
func (c *Catalog) UseTokens(store *tokens.Store) {
	for _, t := range c.Targets {
		t.login.UseTokens(store)
	}
}

// RetainTokens deletes the targets' tokens that no configuration has had for a long time.
func (c *Catalog) RetainTokens(ctx context.Context, store *tokens.Store) error {
	var names []string
	for _, t := range c.Targets {
		if t.HasRefreshToken() {
			names = append(names, outbound.TokenName(t.OAuth2))
		}
	}
	return store.Retain(ctx, tokens.TargetPrefix, names, unconfiguredTokenLife)
}
