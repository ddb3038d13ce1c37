package lifecycle

import "time"

const (
	// sessionIdleLimit is how long a session outlasts its last call, if its client never says goodbye.
	sessionIdleLimit = 30 * time.Minute
	// crowdedIdleLimit takes its place for the longest idle one, when another conversation would find no room.
	crowdedIdleLimit = 10 * time.Second
)

// SessionUse is what is known of a session that this replica has with a target.
type SessionUse struct {
	// IdleFor is 0 during a call.
	IdleFor time.Duration
	// IsLost is set if another replica has taken it over, and HasEnded if its conversation is over.
	IsLost, HasEnded, HasOpenWork bool
}

// ShouldEnd reports whether the session should be closed. needsRoom is set while there is no room for another.
func (s SessionUse) ShouldEnd(needsRoom bool) bool {
	switch {
	case s.IdleFor == 0:
		return false
	case s.IsLost:
		return true
	case s.HasOpenWork:
		return false
	default:
		return s.HasEnded || s.IdleFor >= sessionIdleLimit || needsRoom && s.IdleFor >= crowdedIdleLimit
	}
}
