package plan

import (
	"slices"
	"strings"
)

// Confirmation says what becomes of a step with an impact when nobody confirms it.
type Confirmation string

// The kinds of confirmation. --yes gives them all.
const (
	// Required stops the run.
	Required Confirmation = ""
	// OnTerminal is asked for where that is possible. Elsewhere the flag that asks for the step is enough.
	OnTerminal Confirmation = "terminal"
	// Offered leaves the step out, and the run goes on.
	Offered Confirmation = "offered"
)

// Impacts says what the steps that will run would drain, restart, remove or wipe. Without a kind, it takes all.
func (p *Plan) Impacts(kinds ...Confirmation) (impacts []string) {
	for _, step := range p.Steps {
		idle := SpecOf(step.Name).idle
		acts := step.Decision == Run && (idle == nil || !idle(p))
		if step.Impact != "" && acts && (len(kinds) == 0 || slices.Contains(kinds, step.Confirmation)) {
			impacts = append(impacts, step.Name+": "+strings.ReplaceAll(step.Impact, "\n", "\n  "))
		}
	}
	return impacts
}

// DeclineOffers leaves out the steps that were only offered.
func (p *Plan) DeclineOffers() {
	for i := range p.Steps {
		if step := &p.Steps[i]; step.Confirmation == Offered {
			step.Skip = "it is not confirmed"
		}
	}
}

// HoldsSettingsBack reports whether the run leaves components with other settings than kubespray has written for them.
func (p *Plan) HoldsSettingsBack() bool {
	step := p.step(ControlPlane)
	return step != nil && step.Confirmation == Offered && step.Skip != ""
}

// Confirms reports whether a step's impact is part of the change that the user has confirmed.
func (p *Plan) Confirms(name string) bool {
	step := p.step(name)
	return step != nil && step.Impact != "" && step.Confirmation == Required
}
