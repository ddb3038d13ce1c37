// Package migrations embeds the schema as goose migrations. A released migration is never edited.
// One that raises Format must also keep a running replica of the last format from writing, as 00019 does.
package migrations

import "embed"

// Format is the storage format that this version reads and writes.
const Format = 3

// EndOfFormat2 is the migration before which the operations of storage format 2 must have been moved.
const EndOfFormat2 = 21

// Files holds the migrations.
//
//go:embed *.sql
var Files embed.FS
