package content

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/internal/diff"
	"github.com/countersign/countersign/web/ui"
)

// Baseline is an earlier revision that the current one is compared with.
type Baseline struct {
	Title    string
	Revision *lifecycle.Revision
}

// Baselines lists the comparisons that d's reader needs.
func Baselines(ctx context.Context, d history.Detail) (found []Baseline) {
	add := func(r *lifecycle.Revision, title string) { found = append(found, Baseline{title, r}) }
	if d.LastSeen != nil && d.LastSeen != d.LastApproved {
		add(d.LastSeen, ui.T(ctx, "What changed since you saw revision %d", d.LastSeen.Number))
	}
	if d.LastApproved != nil {
		add(d.LastApproved, ui.T(ctx, "What changed since you approved revision %d", d.LastApproved.Number))
	}
	if d.Original != nil {
		add(d.Original, ui.T(ctx, "What changed since revision 1"))
	}
	if d.Original != nil && d.Previous != nil && changesBack(ctx, d) {
		add(d.Previous, ui.T(ctx, "What changed in revision %d", d.RevisionNumber))
	}
	return found
}

// changesBack reports whether the current revision restored an original value. Comparing it with the first hides that.
func changesBack(ctx context.Context, d history.Detail) bool {
	sinceFirst, _ := changes(ctx, d.Original, d.Revision, false, false)
	latest, _ := changes(ctx, d.Previous, d.Revision, false, false)
	return slices.ContainsFunc(latest, func(c change) bool {
		return !slices.ContainsFunc(sinceFirst, func(other change) bool { return other.label == c.label })
	})
}

// causesBetween lists why the revisions after the earlier of two were made, up to the later. Each cause comes once.
func causesBetween(history history.History, a, b *lifecycle.Revision) (causes []lifecycle.Cause) {
	for i, entry := range history {
		isBetween := min(a.Number, b.Number) <= i && i < max(a.Number, b.Number)
		if isBetween && !slices.Contains(causes, entry.Cause) {
			causes = append(causes, entry.Cause)
		}
	}
	return causes
}

// change is one value that differs. An absent value is nil.
type change struct {
	label         string
	before, after jsontext.Value
}

// changes lists what differs in the parameters and the object, and counts the fields that do not. It
// adds the request if nothing differs there, or if the configuration gave it a new one on the way.
// hasTable says that a table of rows shows how the object differs.
func changes(ctx context.Context, before, after *lifecycle.Revision, hasNewRequest, hasTable bool) ([]change, int) {
	var found []change
	fields, unchanged := diff.Values(withHashes(before), withHashes(after), maxRows)
	for _, f := range fields {
		found = append(found, change{cmp.Or(f.Path, ui.T(ctx, "All parameters")), f.Before, f.After})
	}
	if before.Object != nil && after.Object != nil && !hasTable {
		inObject, same := objectChanges(ctx, before, after)
		found = append(found, inObject...)
		unchanged += same
	}
	if (len(found) > 0 || hasTable) && !hasNewRequest {
		return found, unchanged
	}
	if was, is := before.Request.String(), after.Request.String(); was != is {
		found = append(found, change{ui.T(ctx, "Request"), Quoted(was), Quoted(is)})
	}
	if len(found) == 0 && !hasTable && before.Resource != after.Resource {
		found = append(found, change{ui.T(ctx, "Resource"), Quoted(before.Resource), Quoted(after.Resource)})
	}
	return found, unchanged
}

func objectChanges(ctx context.Context, before, after *lifecycle.Revision) (found []change, unchanged int) {
	was, is := before.Object, after.Object
	fields, unchanged := diff.Values(was.JSON, is.JSON, maxRows)
	for _, f := range fields {
		label := ui.T(ctx, "The object")
		if f.Path != "" {
			label = ui.T(ctx, "Object’s %s", f.Path)
		}
		found = append(found, change{label, f.Before, f.After})
	}
	// A long version, such as a file's text or a table's rows, would only repeat the object's changes.
	isShort := !isRows(is) && len(was.Version)+len(is.Version) <= ui.MaxHeadlineLength
	if !bytes.Equal(was.Version, is.Version) && (len(found) == 0 || isShort) {
		found = append(found, change{ui.T(ctx, "Version of the object"), was.Version, is.Version})
	}
	return found, unchanged
}
