// Package migrations embeds the schema as goose migrations. A released
// migration is never edited. The previous release overlaps with a new one during
// a rolling deploy, so a migration either leaves it able to run safely, or fences
// it out as 00004 does.
package migrations

import "embed"

// Format is the storage format that this version writes. Raise it, with a migration
// that fences out the last one, when that would misread a row or lose part of it.
const Format = 3

// Files holds the migrations.
//
//go:embed *.sql
var Files embed.FS
