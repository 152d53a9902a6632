package command

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/plan"
)

func TestEverySpecHasItsWork(t *testing.T) {
	b := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	b.Cloud = &cloud.Provider{}
	var kinds []string
	for _, spec := range plan.Specs() {
		kinds = append(kinds, spec.Kind)
		require.Contains(t, works, spec.Kind, "add the step's work to steps.go")
		work := b.workOf(plan.Step{Name: spec.Kind})
		require.NotNil(t, work.Run, "%s has no action", spec.Kind)
		require.Equal(t, spec.Resumable, work.Fingerprint != nil, "%s needs a fingerprint if it is resumable, and only then", spec.Kind)
	}
	require.ElementsMatch(t, kinds, slices.Collect(maps.Keys(works)), "a step has work and no Spec")
}
