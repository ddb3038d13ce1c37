package catalog

// These say what a part of the configuration is, apart from its name, so that it can be recognized under another.

// Likeness is equal for targets with the same address and account.
func (t *Target) Likeness() string { return fingerprint(t.URL, t.Account) }

// Likeness is equal for tools that make the same request of their targets.
func (t *Tool) Likeness() string { return fingerprint(t.Action()) }

// KeyWording is the template of the tool's business key, or "" if it has none.
func (t *Tool) KeyWording() string {
	if t.once == nil {
		return ""
	}
	return t.once.Canonical()
}

// Measure is equal for caps that add up the same amounts, for the same subjects.
func (c *Cap) Measure() string { return fingerprint(c.sum.Canonical(), c.by.Canonical()) }

// Likeness is equal for caps that differ at most in their names, and in how their expressions are spelled.
func (c *Cap) Likeness() string {
	return fingerprint(c.Measure(), c.when.Canonical(), c.Tools, c.Max.String(), c.Per, c.Then)
}

// IsByAgent reports whether an agent's name chooses its total.
func (c *Cap) IsByAgent() bool { return c.by != nil && c.by.Reads("agent") }
