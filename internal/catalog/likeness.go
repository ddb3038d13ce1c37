package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/expr"
)

// These say what a part of the configuration is, apart from its name, so that it can be recognized under another.

// Likeness is equal for targets with the same address and account.
func (t *Target) Likeness() string { return fingerprint(t.URL, t.Account) }

// Likeness is equal for tools that make the same request of their targets, but for white space.
func (t *Tool) Likeness() string {
	action, _ := json.Marshal(t.Action)
	return fingerprint(strings.ReplaceAll(string(action), " ", ""))
}

// Definition is equal for tools that differ at most in their own names and their targets'.
func (t *Tool) Definition() string {
	settings := t.Settings
	settings.Target = ""
	return fingerprint(settings)
}

// ResourceWording is the template of the tool's resource, or "" if it has none.
func (t *Tool) ResourceWording() string { return t.resource.Canonical() }

// KeyReads reports whether the tool's business key is made from that name, such as "agent".
func (t *Tool) KeyReads(name string) bool {
	return t.once != nil && slices.ContainsFunc(t.once.Exprs, func(e *expr.Expr) bool { return e.Reads(name) })
}

// KeyWording is the template of the tool's business key, or "" if it has none.
func (t *Tool) KeyWording() string {
	if t.once == nil {
		return ""
	}
	if t.KeyReads("resource") {
		return t.once.Canonical() + ", with the resource " + t.ResourceWording()
	}
	return t.once.Canonical()
}

// Measure is equal for caps that add up the same amounts, for the same subjects.
func (c *Cap) Measure() string { return fingerprint(c.sum.Canonical(), c.by.Canonical()) }

// Likeness is equal for caps that differ at most in their names, and in how their expressions are spelled.
func (c *Cap) Likeness() string {
	return fingerprint(c.Measure(), c.when.Canonical(), c.Tools, c.Max.String(), c.Per, c.Then)
}

// ByReads reports whether that name, such as "agent", chooses the cap's total.
func (c *Cap) ByReads(name string) bool { return c.by != nil && c.by.Reads(name) }
