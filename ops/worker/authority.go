package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/connections"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/store"
)

// departed are the people whom the configuration no longer vouches for, by key and by verified address.
type departed struct{ keys, addresses map[string]bool }

// EndOutdatedAuthority ends the sign-ins, grants, covers, approvals, personal keys and connections that this
// configuration does not honour, so that going back to an earlier one does not bring them back.
// It does nothing unless this replica is in charge.
func (u *Upkeep) EndOutdatedAuthority(ctx context.Context) error {
	err := u.endOutdatedAuthority(ctx)
	if errors.Is(err, store.ErrNotInCharge) {
		return nil
	}
	return err
}

func (u *Upkeep) endOutdatedAuthority(ctx context.Context) error {
	if err := u.Replica.RequireInCharge(ctx); err != nil {
		return err
	}
	gone, err := u.reviewPeople(ctx)
	if err != nil {
		return err
	}
	if err := u.endOutdatedDelegations(ctx, gone); err != nil {
		return err
	}
	if err := u.endKeysAndConnections(ctx, gone); err != nil {
		return err
	}
	if len(gone.keys) > 0 {
		if err := u.Store.EndPeople(ctx, gone.keys); err != nil {
			return err
		}
	}
	return u.Store.LimitSignIns(ctx, catalog.Names(u.Catalog.Directory),
		cmp.Or(u.Catalog.OIDC, config.DefaultOIDC()).MaxAge)
}

// reviewPeople returns those who have departed. It stores the groups that the directory now gives the others.
func (u *Upkeep) reviewPeople(ctx context.Context) (departed, error) {
	gone := departed{keys: map[string]bool{}, addresses: map[string]bool{}}
	people, err := u.Store.PeopleOutside(ctx, u.Catalog.OIDC.Source())
	if err != nil {
		return gone, err
	}
	for _, was := range people {
		is := store.KnownPerson{Person: u.Catalog.Directory.Refresh(was.Person), Source: u.Catalog.OIDC.Source()}
		if was.Issuer == identity.LocalIssuer {
			is.Source = identity.LocalIssuer
		}
		switch {
		case !u.Catalog.CanSignIn(was.Person), was.Source != "" && was.Source != is.Source:
			gone.keys[was.Key()] = true
			gone.addresses[was.Address()] = true
		case was.Source == "" || !slices.Equal(was.Groups, is.Groups):
			if err := u.Store.UpdatePerson(ctx, is); err != nil {
				return gone, err
			}
		}
	}
	return gone, nil
}

func (u *Upkeep) endKeysAndConnections(ctx context.Context, gone departed) error {
	err := u.Keys.RevokeUnless(ctx, func(key auth.Key) bool {
		return !gone.keys[key.For.Key()] && u.Catalog.MayHoldKey(*key.For, key.Agent, key.IsSelfMade)
	})
	if err != nil || u.Catalog.Connections == nil {
		return err
	}
	return u.Catalog.Connections.EndOutdated(ctx, func(c *connections.Connection) (why msg.Message) {
		if gone.keys[c.Person.Key()] || !u.Catalog.CanSignIn(c.Person) {
			why = msg.OwnerIsGone
		} else if u.Catalog.IsAmbiguous(c.Service) {
			why = msg.TargetHasTwin
		}
		return why
	})
}

func (u *Upkeep) endOutdatedDelegations(ctx context.Context, gone departed) error {
	inForce, err := u.Store.DelegationsInForce(ctx)
	if err != nil {
		return err
	}
	for _, d := range inForce {
		why, isOutdated := u.whyOutdated(d, gone)
		if !isOutdated {
			continue
		}
		if err := u.Store.Revoke(ctx, d.ID, systemEvent(d.Stream(), d.RevocationKind(), why)); err != nil {
			return err
		}
	}
	return nil
}

func (u *Upkeep) whyOutdated(d approvals.Delegation, gone departed) (why msg.Message, isOutdated bool) {
	switch {
	case gone.keys[d.Giver.Key()] || !u.Catalog.CanSignIn(d.Giver):
		return msg.GiverIsGone(d.ID.String(), d.Giver.Label()), true
	case d.Kind == approvals.KindCover:
		return msg.GiverIsGone(d.ID.String(), d.Holder), gone.addresses[d.Holder] || !u.Catalog.CanHaveAddress(d.Holder)
	case d.Host != "":
		return why, false // It names its target's address and account, so it covers no other.
	default:
		return msg.GrantOutdated(d.ID.String()), !u.Catalog.HasGrantScope(d.Scope)
	}
}
