package pilot

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/internal/target"
)

const (
	// inboxPoll is how often the inbox is read for the terminal.
	inboxPoll = 500 * time.Millisecond
	// maxSummary keeps a call to a line or two, in characters.
	maxSummary = 160
)

// Call is one that waits for the person.
type Call struct {
	Summary, URL string
	// Revision makes an amended call appear again.
	Revision int
	// IsUnknown is set if it waits to be settled, and not to be approved.
	IsUnknown bool
	// IsHeld is set if the rule on egress holds it.
	IsHeld bool
}

// Announce prints each call once when it comes to wait, until ctx ends. inbox returns all that wait now.
func Announce(ctx context.Context, out io.Writer, inbox func(context.Context) ([]Call, error)) {
	announced := map[Call]bool{}
	for target.Sleep(ctx, inboxPoll) {
		calls, err := inbox(ctx)
		if err != nil { // The gateway's own work logs a database that fails.
			continue
		}
		waiting := map[Call]bool{}
		for _, call := range calls {
			waiting[call] = true
			if !announced[call] {
				fmt.Fprint(out, call)
			}
		}
		announced = waiting
	}
}

// String keeps the summary, which holds an agent's text, from passing for a line of ours or steering the terminal.
func (c Call) String() string {
	label := "Needs your approval"
	if c.IsUnknown {
		label = "Outcome unknown"
	} else if c.IsHeld {
		label = "Needs your approval, and could send private data out"
	}
	summary := invisible.Reveal(human.Shorten(importer.OneLine(c.Summary), maxSummary))
	return fmt.Sprintf("\n%s: %s\n  %s\n", label, summary, c.URL)
}
