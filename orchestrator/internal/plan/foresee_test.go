package plan

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

func TestARunningClusterIsStoppedOnlyByWhatTheRunChanges(t *testing.T) {
	applied := func(hash string) state.Applied {
		return state.NewApplied([]string{"n1"}, nil, map[string][]string{"old": {"1"}, "new": {hash}})
	}
	severities := func(installed bool, last *state.Applied) (all []finding.Severity) {
		in := sample(nil)
		in.Record.Installed = installed
		p := Make(in)
		p.Findings = finding.Findings{{Severity: finding.Error, Variable: "certain"}}
		p.AddForeseen(&in, nil, finding.Findings{
			{Severity: finding.Error, Variable: "old"}, {Severity: finding.Error, Variable: "new"}, {Severity: finding.Error, Variable: "certain"},
		})
		p.SpareRunningCluster(last, applied("2"))
		for _, f := range p.Findings {
			all = append(all, f.Severity)
		}
		return all
	}
	before := applied("1")
	require.Equal(t, []finding.Severity{finding.Error, finding.Error, finding.Error}, severities(false, nil))
	require.Equal(t, []finding.Severity{finding.Error, finding.Warning, finding.Error}, severities(true, &before))
	require.Equal(t, []finding.Severity{finding.Error, finding.Warning, finding.Warning}, severities(true, nil))
}
