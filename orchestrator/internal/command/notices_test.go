package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

func TestOnlyWhatAsksNothingIsShownJustOnce(t *testing.T) {
	folder := state.Folder(t.TempDir())
	cluster := &load.Cluster{}
	cluster.Folder, cluster.Goal = folder, plan.Apply
	shown := func(notice string, skipped ...string) (checks []string) {
		var found finding.Findings
		found.Add(finding.Notice, "kata", notice, "")
		found.Add(finding.Warning, "swap", "swap is on", "Turn it off.")
		found.Add(finding.Error, "disk", "the disk is small", "Enlarge it.")
		found.Waive(skipped)
		notices := markRepeated(found, folder.Notices(), strings.Clone)
		(&run{target: &target{Cluster: cluster}, notices: notices}).saveNotices(found.Err())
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
	require.Equal(t, []string{"kata", "swap", "disk"}, shown("Kata is left out", "disk"), "and so does the next")
	require.Equal(t, []string{"kata", "swap"}, shown("Kata is left alone", "disk"))
	cluster.Goal = plan.Reset
	shown("Kata is left alone", "disk")
	require.Empty(t, folder.Notices())
}
