package limits

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

type Scope struct{ Kind, Name string }

const (
	ScopeTarget = "target"
	ScopeAgent  = "agent"
)

func (s Scope) String() string { return s.Kind + ":" + s.Name }

// Pause is a time in which nothing is sent, and deadlines stand still. Lookups go on.
type Pause struct {
	Scope     string    `json:"scope"`
	StartedAt time.Time `json:"started_at"`
	// EndedAt is zero while it lasts.
	EndedAt time.Time `json:"ended_at" db:"-"`
	Actor   string    `json:"-"`
	Comment string    `json:"-"`
	// AddedReasons is a JSON list of PauseReason. Read it with Reasons.
	AddedReasons string `json:"-"`
}

const MaxPauseReasons = 20

type PauseReason struct {
	At      time.Time `json:"at"`
	Actor   string    `json:"actor"`
	Comment string    `json:"comment"`
}

// Reasons lists the reason that began the pause, and those of whoever paused it again meanwhile.
func (p *Pause) Reasons() []PauseReason {
	var added []PauseReason
	_ = json.Unmarshal([]byte(p.AddedReasons), &added) // We wrote it.
	return slices.Insert(added, 0, PauseReason{p.StartedAt, p.Actor, p.Comment})
}

// HasReason reports whether pausing again would say nothing new.
func (p *Pause) HasReason(actor, comment string) bool {
	isSame := func(r PauseReason) bool { return r.Actor == actor && (comment == "" || r.Comment == comment) }
	return slices.ContainsFunc(p.Reasons(), isSame)
}

// Version changes with each new pause and each added reason.
func (p *Pause) Version() string {
	return strconv.FormatInt(p.StartedAt.UnixMicro(), 10) + "-" + strconv.Itoa(len(p.Reasons()))
}

// SeenScope is what a page showed of a target or an agent. The zero SeenScope acts on whatever there is.
type SeenScope struct {
	// At is when the page was drawn.
	At time.Time
	// Pause is the pause's Version, and HeldUntil when the throttle was to end.
	Pause     string
	HeldUntil time.Time
}

func (p Pause) CheckRoomForReason() error {
	if len(p.Reasons()) >= MaxPauseReasons {
		return fault.New(fault.WrongState, msg.TooManyPauseReasons(MaxPauseReasons))
	}
	return nil
}

// CheckSeen refuses to resume from a page that did not show every reason. An empty version passes.
func (p Pause) CheckSeen(version string) error {
	if version != "" && version != p.Version() {
		return fault.New(fault.StaleDigest, msg.PauseChanged)
	}
	return nil
}
