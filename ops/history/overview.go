package history

import (
	"context"
	"time"

	"github.com/countersign/countersign/ops/lifecycle"
)

// ChartHours is how far back a target's outcomes are counted.
const ChartHours = 24

// Hour counts an hour's operations by what came of them. Those still waiting are left out.
type Hour struct {
	Start                         time.Time
	Succeeded, Unknown, NoneTaken int
	// These are parts of Unknown, which goes by the effect.
	Abandoned, Errored int
}

// Overview is Stats, with each target's last day and each cap's use.
func (r *Reader) Overview(ctx context.Context, v Viewer) (Stats, error) {
	if err := v.requireSeesAll(); err != nil {
		return Stats{}, err
	}
	c, err := r.Stats(ctx)
	for i := 0; err == nil && i < len(c.Targets); i++ {
		err = r.countHours(ctx, &c.Targets[i], c.Now.UTC())
	}
	if err == nil {
		c.Caps, err = r.capUses(ctx)
	}
	return c, err
}

func (r *Reader) countHours(ctx context.Context, status *TargetStatus, now time.Time) error {
	first := now.Truncate(time.Hour).Add(-(ChartHours - 1) * time.Hour)
	var counts []struct {
		Hour  int             `db:"hour"`
		State lifecycle.State `db:"state"`
		Count int             `db:"count"`
	}
	err := r.db.AdHoc().Select(ctx, &counts, `
		SELECT floor(date_part('epoch', hour - $2) / 3600)::int AS hour, value AS state, sum(count) AS count
		FROM hourly_counts WHERE kind = 'state' AND name = $1 AND hour >= $2 GROUP BY 1, 2`, status.Name, first)
	for i := range status.Hours {
		status.Hours[i].Start = first.Add(time.Duration(i) * time.Hour)
	}
	for _, c := range counts {
		switch hour := &status.Hours[min(max(c.Hour, 0), ChartHours-1)]; {
		case c.State == lifecycle.Succeeded:
			hour.Succeeded += c.Count
		case c.State == lifecycle.Abandoned:
			hour.Unknown += c.Count
			hour.Abandoned += c.Count
		case c.State == lifecycle.Errored:
			hour.Unknown += c.Count
			hour.Errored += c.Count
		case c.State == lifecycle.Unknown:
			hour.Unknown += c.Count
		case c.State.Final():
			hour.NoneTaken += c.Count
		}
	}
	return err
}
