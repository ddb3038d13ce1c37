package main

import (
	"runtime/debug"
	"testing"
)

func TestTheEnvironmentsGCSettingsAreLeftAlone(t *testing.T) {
	const percent, limit = 150, 1 << 40
	defer debug.SetGCPercent(debug.SetGCPercent(percent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	for _, c := range []struct {
		gogc, gomemlimit string
		percent          int
		limit            int64
	}{{"", "", gcPercent, softMemoryLimit}, {"150", "", percent, softMemoryLimit}, {"", "1TiB", gcPercent, limit}} {
		t.Setenv("GOGC", c.gogc)
		t.Setenv("GOMEMLIMIT", c.gomemlimit)
		tuneGC()
		if gotPercent, gotLimit := debug.SetGCPercent(percent), debug.SetMemoryLimit(limit); gotPercent != c.percent || gotLimit != c.limit {
			t.Errorf("%+v: got %d and %d", c, gotPercent, gotLimit)
		}
	}
}
