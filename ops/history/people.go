package history

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops/search"
)

func (r *Reader) selectPeople(ctx context.Context, query string, args ...any) (people []identity.Person, err error) {
	var rows [][]byte
	err = r.db.AdHoc().Select(ctx, &rows, query, args...)
	for _, row := range rows {
		var person identity.Person
		if err := json.Unmarshal(row, &person); err != nil {
			return nil, err
		}
		people = append(people, r.catalog.Directory.Refresh(person))
	}
	return people, err
}

// latestPeople returns those who signed in last.
func (r *Reader) latestPeople(ctx context.Context) ([]identity.Person, error) {
	return r.selectPeople(ctx, `SELECT person FROM people ORDER BY signed_in_at DESC LIMIT $1`, maxKnown)
}

// labelsNamed returns what the event log calls the people whose display names hold text.
func (r *Reader) labelsNamed(ctx context.Context, text string) (labels []string, err error) {
	const most = 20
	people, err := r.latestPeople(ctx)
	for _, person := range people {
		if len(labels) < most && strings.Contains(search.Fold(person.Name), search.Fold(text)) {
			labels = append(labels, person.Label())
		}
	}
	return labels, err
}

// IsKnownAddress reports whether the configuration or a cover of v's names this address, or anyone signed in with it.
func (r *Reader) IsKnownAddress(ctx context.Context, v Viewer, address string) (isKnown bool, err error) {
	entry := "email:" + identity.NormalizeAddress(address)
	if _, isNamed := r.catalog.Directory.Find(address); isNamed || slices.Contains(r.approverGroups, entry) {
		return true, nil
	}
	err = r.db.AdHoc().Get(ctx, &isKnown, `SELECT EXISTS (SELECT FROM people WHERE $1 = ANY(memberships))
		OR EXISTS (SELECT FROM delegations WHERE giver = $2 AND 'email:' || holder = $1)`, entry, v.Key())
	return isKnown, err
}

// KnownAddresses lists those that a mistyped one may stand for.
func (r *Reader) KnownAddresses(ctx context.Context, v Viewer) ([]string, error) {
	addresses := catalog.Names(r.catalog.Directory)
	people, err := r.latestPeople(ctx)
	for _, person := range people {
		addresses = append(addresses, person.Address())
	}
	return slices.DeleteFunc(addresses, func(address string) bool { return address == v.Address() }), err
}
