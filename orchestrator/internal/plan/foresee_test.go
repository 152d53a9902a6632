package plan

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

func TestARunningClusterIsStoppedOnlyByWhatTheRunChanges(t *testing.T) {
	applied := func(hash string) state.Applied {
		return state.NewApplied([]string{"n1", "n" + hash}, nil, map[string][]string{"old": {"1"}, "new": {hash}})
	}
	severities := func(installed bool, last *state.Applied) (all []finding.Severity) {
		in := sample(nil)
		in.Record.Installed = installed
		p := Make(in)
		p.Findings = finding.Findings{{Severity: finding.Error, Variable: "certain"}}
		p.AddForeseen(&in, nil, finding.Findings{
			{Severity: finding.Error, Variable: "old"}, {Severity: finding.Error, Variable: "new"}, {Severity: finding.Error, Variable: "certain"},
			{Severity: finding.Error, Variable: "pair", Hint: "Or set new."}, {Severity: finding.Error, Variable: "own", Host: "n2"},
		})
		p.SpareRunningCluster(last, applied("2"))
		for _, f := range p.Findings {
			all = append(all, f.Severity)
		}
		return all
	}
	const e, w = finding.Error, finding.Warning
	before := applied("3")
	require.Equal(t, []finding.Severity{e, e, e, e, e}, severities(false, nil))
	require.Equal(t, []finding.Severity{e, w, e, e, e}, severities(true, &before))
	require.Equal(t, []finding.Severity{e, w, w, w, w}, severities(true, nil))
}
