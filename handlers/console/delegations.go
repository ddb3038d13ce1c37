package console

import (
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/delegations"
	"github.com/countersign/countersign/web/ui"
)

const grantsPath, awayPath = "/grants", "/away"

func (v *visit) grants() error { return v.showDelegations(approvals.KindGrant, delegations.Grants) }

func (v *visit) away() error { return v.showDelegations(approvals.KindCover, delegations.Away) }

func (v *visit) showDelegations(kind approvals.DelegationKind, draw func(delegations.Page) templ.Component) error {
	found, err := v.history.Delegations(v.ctx(), v.viewer, kind, v.query("cursor"))
	if err != nil {
		return err
	}
	return v.show(nil, func(f ui.Frame) templ.Component {
		return draw(delegations.Page{Frame: f, Delegations: found, Catalog: v.Ops.Catalog, Query: v.QueryParams()})
	})
}

func (v *visit) nameCover() error {
	lastDay, err := time.Parse(time.DateOnly, strings.TrimSpace(v.form.Get("until")))
	if err != nil {
		return v.refuse(awayPath, fault.Invalid("/until", msg.CoverNeedsDate), v.away)
	}
	if err := v.Ops.NameCover(v.ctx(), v.viewer, v.form.Get("seen"), v.form.Get("cover"), lastDay); err != nil {
		return v.refuse(awayPath, err, v.away)
	}
	v.keepProviderToken()
	return v.redirect(awayPath, "cover", nil)
}

func (v *visit) confirmCover() error {
	id, err := uuid.Parse(v.Param("id"))
	if err != nil {
		return echo.ErrNotFound
	}
	if err := v.Ops.ConfirmCover(v.ctx(), v.viewer, id, v.form.Get("seen")); err != nil {
		return v.refuse(awayPath, err, v.away)
	}
	return v.redirect(awayPath, "confirm_cover", nil)
}

// revoke ends a grant or a cover, and goes back to the page that lists it.
func (v *visit) revoke(page string, show func() error) error {
	id, err := uuid.Parse(v.Param("id"))
	if err != nil {
		return echo.ErrNotFound
	}
	if err := v.Ops.Revoke(v.ctx(), v.viewer, id); err != nil {
		return v.refuse(page, err, show)
	}
	return v.redirect(page, "revoke", nil)
}
