package main

import (
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
)

// checkProvider warns of what the sign-in provider may be unable to do. With mayAsk, it reads the discovery document if a tier has `fresh`.
func checkProvider(cat *catalog.Catalog, mayAsk bool) {
	provider := auth.NewProvider(cat.OIDC, cat.BaseURL)
	advice := []string{provider.SignOutAdvice()}
	if cat.AnyTier(func(t catalog.Tier) bool { return t.Fresh > 0 }) {
		advice = append(advice, provider.FreshAdvice(mayAsk))
	}
	for _, text := range advice {
		if text != "" {
			cat.Warnf("oidc.issuer", "%s", text)
		}
	}
}
