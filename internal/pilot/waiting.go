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

// Write is one that waits for the person.
type Write struct {
	Summary, URL string
	// Revision makes an amended write appear again.
	Revision int
	// IsUnknown is set if it waits to be settled, and not to be approved.
	IsUnknown bool
}

// Announce prints each write once when it comes to wait, until ctx ends. inbox returns all that wait now.
func Announce(ctx context.Context, out io.Writer, inbox func(context.Context) ([]Write, error)) {
	announced := map[Write]bool{}
	for target.Sleep(ctx, inboxPoll) {
		writes, err := inbox(ctx)
		if err != nil { // The gateway's own work logs a database that fails.
			continue
		}
		waiting := map[Write]bool{}
		for _, write := range writes {
			waiting[write] = true
			if !announced[write] {
				fmt.Fprint(out, write)
			}
		}
		announced = waiting
	}
}

// String keeps the summary, which holds an agent's text, from passing for a line of ours or steering the terminal.
func (w Write) String() string {
	label := "Needs your approval"
	if w.IsUnknown {
		label = "Outcome unknown"
	}
	summary := invisible.Reveal(human.Shorten(importer.OneLine(w.Summary), maxSummary))
	return fmt.Sprintf("\n%s: %s\n  %s\n", label, summary, w.URL)
}
