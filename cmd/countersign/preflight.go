package main

import "github.com/countersign/countersign/internal/catalog"

// preflight makes the checks that a compiled configuration must also pass before agents may use it.
// `check`, a start and a reload all make them. The other commands do not, so that a failure cannot keep a key from being revoked.
func preflight(cat *catalog.Catalog) error {
	cat.CheckServerFolders()
	runRuleTests(cat)
	return cat.Err()
}
