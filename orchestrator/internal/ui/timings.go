package ui

import (
	"io"

	"kud/orchestrator/internal/report/timing"
)

// Timings prints every step, and the costliest roles and tasks.
func Timings(out io.Writer, profile *timing.Profile) error {
	const shown = 15
	t := newTable(out)
	t.row("Started at %s, and took %s.", when(profile.Started), seconds(profile.Seconds))
	for _, part := range []struct {
		title string
		items []timing.Item
	}{
		{"STEP", profile.Steps},
		{"ROLE", profile.Roles[:min(shown, len(profile.Roles))]},
		{"TASK", profile.Tasks[:min(shown, len(profile.Tasks))]},
	} {
		if len(part.items) > 0 {
			t.row("\nSECONDS\tSHARE\tTASKS\t%s", part.title)
		}
		for _, item := range part.items {
			t.row("%7.1f\t%4.0f%%\t%5d\t%s", item.Seconds, 100*item.Seconds/max(profile.Seconds, 0.001), item.Tasks, printable(item.Name))
		}
	}
	return t.Flush()
}
