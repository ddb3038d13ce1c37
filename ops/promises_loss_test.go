package ops_test

import "slices"

// loseAuthority has a member's authority end, and come back at once. Nothing that they approved before may count.
func (h *world) loseAuthority() {
	name := h.anyMember()
	h.t.Log(name)
	h.must(h.advance(h.ctx, tick))
	err := h.db.Exec(h.ctx, `
		INSERT INTO lost_memberships VALUES ($1, '', statement_timestamp())
		ON CONFLICT (person, membership) DO UPDATE SET lost_at = excluded.lost_at`, h.member(name, h.now()).Key())
	h.must(err)
	for _, in := range h.intents {
		if in.grant != nil && in.grant.giver == name {
			in.grant = nil
		}
		for digest, votes := range in.votes {
			votes = slices.DeleteFunc(votes, func(v vote) bool { return v.by == name })
			for i := range votes {
				votes[i].covers = slices.DeleteFunc(votes[i].covers, func(cover *lent) bool { return cover.giver == name })
			}
			in.votes[digest] = votes
		}
	}
}
