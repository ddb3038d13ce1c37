package console

import (
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/delegations"
	"github.com/countersign/countersign/web/ui"
)

const grantsPath, awayPath = "/grants", "/away"

func (v *visit) grants() error {
	return v.showDelegations(approvals.KindGrant, grantsPath, delegations.Grants)
}

func (v *visit) away() error {
	return v.showDelegations(approvals.KindCover, awayPath, delegations.Away)
}

func (v *visit) showDelegations(
	kind approvals.DelegationKind, path string, draw func(delegations.Page) templ.Component,
) error {
	found, err := v.history.Delegations(v.ctx(), v.viewer, kind, v.query("cursor"))
	return v.show(err, func(f ui.Frame) templ.Component {
		return draw(delegations.Page{
			Frame: f, Delegations: found, Catalog: v.Ops.Catalog, Path: path, Query: v.QueryParams(),
		})
	})
}

func (v *visit) nameCover() error {
	until, err := v.coverEnd()
	if err != nil {
		return v.refuse(posted{Page: awayPath}, fault.Invalid("/until", msg.CoverNeedsDate), v.away)
	}
	err = v.checkDeputyIsMeant()
	if err == nil {
		err = v.Ops.NameCover(v.ctx(), v.viewer, v.form.Get("seen"), v.form.Get("cover"), until)
	}
	if err == nil {
		v.keepProviderToken()
	}
	return v.goBack(awayPath, "cover", err, v.away)
}

// coverEnd is the end of the form's last day, in the reader's zone. If that day is as the form showed it, the cover
// keeps its end, which may have been chosen in another zone.
func (v *visit) coverEnd() (time.Time, error) {
	typed := strings.TrimSpace(v.form.Get("until"))
	kept, err := time.Parse(time.RFC3339Nano, v.form.Get("ends_at"))
	if err == nil && delegations.LastDay(v.ctx(), kept) == typed {
		return kept, nil
	}
	lastDay, err := time.ParseInLocation(time.DateOnly, typed, i18n.From(v.ctx()).Zone)
	return lastDay.AddDate(0, 0, 1), err
}

// checkDeputyIsMeant asks again about an address that nobody has used here. A mistyped one would leave nobody
// deciding, or lend authority to a stranger. NameCover refuses those that could never sign in.
func (v *visit) checkDeputyIsMeant() error {
	address := identity.NormalizeAddress(v.form.Get("cover"))
	isConfirmed := address == identity.NormalizeAddress(v.form.Get("new_address"))
	if isConfirmed || !human.IsAddress(address) || !v.Ops.Catalog.CanHaveAddress(address) {
		return nil
	}
	if !v.viewer.HasRole() { // They may not learn who has signed in.
		return fault.Invalid("/new_address", msg.CorrectOrConfirm)
	}
	if isKnown, err := v.history.IsKnownAddress(v.ctx(), v.viewer, address); isKnown || err != nil {
		return err
	}
	known, err := v.history.KnownAddresses(v.ctx(), v.viewer)
	if err != nil {
		return err
	}
	why := msg.DeputyUnknown(address)
	if nearest := human.Nearest(address, known, 2); nearest != "" {
		why = why.Then(msg.DidYouMean(nearest))
	}
	return fault.Invalid("/new_address", why.Then(msg.CorrectOrConfirm))
}

func (v *visit) confirmCover() error {
	return v.goBack(awayPath, "confirm_cover", v.Ops.ConfirmCover(v.ctx(), v.viewer, v.id, v.form.Get("seen")), v.away)
}

// revoke ends a grant or a cover, and goes back to the page that lists it.
func (v *visit) revoke(page string, show func() error) error {
	return v.goBack(page, "revoke", v.Ops.Revoke(v.ctx(), v.viewer, v.id), show)
}
