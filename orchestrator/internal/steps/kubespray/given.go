package kubespray

import (
	"context"
	"maps"
	"slices"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// Given hashes what kubespray is given: as a whole, and variable by variable.
type Given struct {
	Plan   *plan.Plan
	Inputs *cluster.Inputs
	// Dir is the checkout, and Checkout reads it.
	Checkout func() *fingerprint.Source
	Dir      string
	Masker   diff.Masker
	// Applied is set once the fingerprint is taken.
	Applied state.Applied

	fingerprint string
	checkout    *fingerprint.Source
}

// Fingerprint reads the checkout once. A file that is edited during a run then makes the next one differ.
func (g *Given) Fingerprint(ctx context.Context) string {
	if g.checkout != nil {
		return g.fingerprint
	}
	in, vars := g.Inputs, g.Inputs.Variables
	g.checkout = g.Checkout()
	// All addons, so that a longer list of them changes nothing for kubespray.
	addons, own := slices.Collect(maps.Values(in.Playbooks())), g.Plan.DesiredVariables()
	version1, each := vars.Kubespray(g.checkout, addons, own), vars.Each(g.checkout, addons, own)
	scope, results := vars.KubesprayLookups(g.Dir, g.checkout, addons)
	if len(scope.Variables) > 0 {
		var as cluster.Playbook
		as.Defaults, scope.Extra = g.Plan.AnsibleVariables()
		maps.Copy(results, in.Evaluate(ctx, as, map[string]ansible.LookupScope{plan.Kubespray: scope})[plan.Kubespray])
	}
	drift := in.Drift(plan.Kubespray, results, version1)
	drift.Each(each, in.Hosts)
	g.fingerprint, g.Applied = drift.Step(version1), state.NewApplied(in.Hosts, g.Plan.Change.Servers(), each)
	g.Applied.Describe(func(name, _ string, host int) string {
		if value, has := vars.Value(name, host, own); has {
			return g.Masker.Value(name, value)
		}
		return ""
	})
	return g.fingerprint
}
