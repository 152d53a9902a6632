package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

func TestOnlyWhatAsksNothingIsShownJustOnce(t *testing.T) {
	folder := state.Folder(t.TempDir())
	shown := func(notice string, skipped ...string) (checks []string) {
		var found finding.Findings
		found.Add(finding.Notice, "kata", notice, "")
		found.Add(finding.Warning, "swap", "swap is on", "Turn it off.")
		found.Add(finding.Error, "disk", "the disk is small", "Enlarge it.")
		found.Waive(skipped)
		markRepeated(found, folder, strings.Clone)
		_ = Request{Events: event.NewStream(strings.Clone, func(e event.Event) {
			if _, check, _ := strings.Cut(e.Message, "["); !e.Repeated {
				checks = append(checks, check[:4])
			}
		})}.report(found)
		return checks
	}
	require.Equal(t, []string{"kata", "swap", "disk"}, shown("Kata is left out", "disk"))
	require.Equal(t, []string{"swap"}, shown("Kata is left out", "disk"))
	require.Equal(t, []string{"kata", "swap"}, shown("Kata is left out"), "a run that stops shows all")
	require.Equal(t, []string{"kata", "swap"}, shown("Kata is left alone", "disk"))
}
