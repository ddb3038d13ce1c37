package web

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/internal/diff"
)

// baseline is an earlier revision that the current one is compared with.
type baseline struct {
	title    string
	revision *lifecycle.Revision
}

func baselines(ctx context.Context, d history.Detail) (found []baseline) {
	if d.LastSeen != nil && d.LastSeen != d.LastApproved {
		found = append(found, baseline{tr(ctx, "What changed since you saw revision %d", d.LastSeen.Number), d.LastSeen})
	}
	if d.LastApproved != nil {
		found = append(found, baseline{tr(ctx, "What changed since you approved revision %d", d.LastApproved.Number), d.LastApproved})
	}
	if d.Original != nil {
		found = append(found, baseline{tr(ctx, "What changed since revision 1"), d.Original})
	}
	if d.Original != nil && d.Previous != nil && changesBack(ctx, d) {
		found = append(found, baseline{tr(ctx, "What changed in revision %d", d.RevisionNumber), d.Previous})
	}
	return found
}

// changesBack reports whether the current revision put a value back as it was at first, which a comparison with the first cannot show.
func changesBack(ctx context.Context, d history.Detail) bool {
	sinceFirst, _ := changes(ctx, d.Original, d.Revision, nil, nil)
	latest, _ := changes(ctx, d.Previous, d.Revision, nil, nil)
	return slices.ContainsFunc(latest, func(c change) bool {
		return !slices.ContainsFunc(sinceFirst, func(other change) bool { return other.label == c.label })
	})
}

// causesBetween lists why the revisions after the earlier of two were made, up to the later. Each cause comes once.
func causesBetween(history history.History, a, b *lifecycle.Revision) (causes []lifecycle.Cause) {
	for i, entry := range history {
		if number := i + 1; min(a.Number, b.Number) < number && number <= max(a.Number, b.Number) && !slices.Contains(causes, entry.Cause) {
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
// adds the request if nothing differs there, or if the configuration changed it on the way.
// If rows is set, it shows how the object differs.
func changes(ctx context.Context, before, after *lifecycle.Revision, causes []lifecycle.Cause, rows *rowChanges) (found []change, unchanged int) {
	fields, unchanged := diff.Values(withHashes(before), withHashes(after), maxRows)
	for _, f := range fields {
		found = append(found, change{cmp.Or(f.Path, tr(ctx, "All parameters")), f.Before, f.After})
	}
	if before.Object != nil && after.Object != nil && rows == nil {
		inObject, same := objectChanges(ctx, before, after)
		found, unchanged = append(found, inObject...), unchanged+same
	}
	if (len(found) > 0 || rows != nil) && !slices.Contains(causes, lifecycle.CauseRequestChanged) {
		return found, unchanged
	}
	if was, is := before.Request.String(), after.Request.String(); was != is {
		found = append(found, change{tr(ctx, "Request"), quoted(was), quoted(is)})
	}
	if len(found) == 0 && rows == nil && before.Resource != after.Resource {
		found = append(found, change{tr(ctx, "Resource"), quoted(before.Resource), quoted(after.Resource)})
	}
	return found, unchanged
}

func objectChanges(ctx context.Context, before, after *lifecycle.Revision) (found []change, unchanged int) {
	was, is := before.Object, after.Object
	fields, unchanged := diff.Values(was.JSON, is.JSON, maxRows)
	for _, f := range fields {
		label := tr(ctx, "The object")
		if f.Path != "" {
			label = tr(ctx, "Object’s %s", f.Path)
		}
		found = append(found, change{label, f.Before, f.After})
	}
	// A long version, such as a file's text or a table's rows, would only repeat the object's changes.
	if !bytes.Equal(was.Version, is.Version) && (len(found) == 0 || !isRows(is) && len(was.Version)+len(is.Version) <= headlineLength) {
		found = append(found, change{tr(ctx, "Version of the object"), was.Version, is.Version})
	}
	return found, unchanged
}
