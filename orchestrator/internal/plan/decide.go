package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// Decision says whether a step will run.
type Decision string

// The decisions.
const (
	Run Decision = "run"
	// Verify skips the step if its live check passes.
	Verify Decision = "verify"
	Skip   Decision = "skip"
)

// Always is why a step runs whose work does not last.
const Always = "every run needs it"

// Unchanged is why a step is skipped whose work still holds.
const Unchanged = "nothing has changed"

// Selection is the user's say in which steps run.
type Selection struct {
	Force bool
	From  string
	Only  []string
}

// Resumable reports whether a step's work lasts, so that a later run can skip it.
func Resumable(step string) bool { return SpecOf(step).Resumable }

// Decide says of each step whether it will run, and why. fingerprints holds
// those of the resumable steps.
func (p *Plan) Decide(journal state.Journal, fingerprints map[string]string, selection Selection) {
	journal.Steps = slices.Clone(journal.Steps)
	chosen := p.chosen(selection)
	for i := range p.Steps {
		step := &p.Steps[i]
		spec := SpecOf(step.Name)
		flag, isChosen := chosen[step.Name]
		switch {
		case step.Skip != "":
			step.Decision, step.Why = Skip, step.Skip
		case chosen != nil && !isChosen:
			step.Decision, step.Why = Skip, "left out by "+selection.flag()
		case flag != "":
			step.Decision, step.Why = Run, flag
		case !spec.Resumable:
			step.Decision, step.Why = Run, cmp.Or(spec.why, Always)
		case selection.Force:
			step.Decision, step.Why = Run, "--force"
		case spec.decide != nil:
			step.Decision, step.Why = spec.decide(p, journal.Entry(step.Name))
		default:
			step.Decision, step.Why = p.compare(spec, journal.Entry(step.Name), fingerprints[step.Name])
		}
		if step.Decision == Run {
			p.Outdate(&journal, step.Name)
		}
	}
}

func (p *Plan) compare(spec Spec, last state.Entry, fingerprint string) (Decision, string) {
	switch {
	case last.Status == "" || last.Status == state.Skipped:
		return Run, "it has not run yet"
	case last.Status == state.Started:
		return Run, "its last run did not finish"
	case last.Status == state.Failed:
		return Run, "its last run failed"
	case last.Status == state.Outdated:
		return Run, last.Message
	case last.Status != state.Passed:
		return Run, fmt.Sprintf("its last run ended as %q", last.Status)
	case fingerprint == "" || fingerprint != last.Fingerprint:
		return Run, "its input has changed"
	case spec.drift != nil && spec.drift(p) != "":
		return Run, spec.drift(p)
	case p.Live.Machines != "" && p.Live.Machines != last.Machines && !spec.local:
		return Run, "a node is new, gone or rebuilt"
	case len(p.Uncompared[last.Step]) > 0:
		return Verify, "kud cannot tell whether " + strings.Join(p.Uncompared[last.Step], " or ") + " has changed"
	default:
		return Verify, Unchanged
	}
}

// Outdate marks the steps whose work a run of this one may undo.
func (p *Plan) Outdate(journal *state.Journal, step string) {
	if spec := SpecOf(step); spec.invalidates != nil {
		spec.invalidates(p, journal)
	}
}

func (s Selection) flag() string {
	if s.From != "" {
		return "--from " + s.From
	}
	return "--only " + strings.Join(s.Only, ",")
}

func names(pattern, step string) bool { return pattern == step || pattern == Kind(step) }

// chosen maps the selected steps to the flag that forces them, and those that
// they need to "". It is nil without a selection.
func (p *Plan) chosen(selection Selection) map[string]string {
	if selection.From == "" && len(selection.Only) == 0 {
		return nil
	}
	chosen, reached := map[string]string{}, false
	for _, spec := range specs {
		if spec.essential {
			chosen[spec.Kind] = ""
		}
	}
	for _, step := range p.Steps {
		reached = reached || names(selection.From, step.Name)
		if reached || slices.ContainsFunc(selection.Only, func(only string) bool { return names(only, step.Name) }) {
			chosen[step.Name] = selection.flag()
			for _, needed := range SpecOf(step.Name).Needs {
				if _, isChosen := chosen[needed]; !isChosen {
					chosen[needed] = ""
				}
			}
		}
	}
	return chosen
}

// CheckSelection refuses a selection that names no step, or that cannot work.
func (p *Plan) CheckSelection(selection Selection) {
	const name = "step"
	if selection.From != "" && len(selection.Only) > 0 {
		p.Findings.Refuse(name, "--from and --only both choose the steps", "Give one of them.")
	}
	var all []string
	for _, step := range p.Steps {
		all = append(all, step.Name)
	}
	patterns := selection.Only
	if selection.From != "" {
		patterns = append(slices.Clone(patterns), selection.From)
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(step string) bool { return names(pattern, step) }) {
			hint := "Its steps are " + strings.Join(all, ", ") + "."
			if nearest := finding.Nearest(pattern, all); nearest != "" {
				hint = "Did you mean " + nearest + "?"
			} else if Kind(pattern) == TestScript {
				hint = "Tests are steps only with --tests. " + hint
			}
			p.Findings.Refuse(name, fmt.Sprintf("this run has no step %q", pattern), hint)
		}
	}
	chosen := p.chosen(selection)
	_, installs := chosen[Kubespray]
	if _, connects := chosen[Kubeconfig]; p.Live.NoCluster && connects && !installs {
		p.Findings.Refuse(name, selection.flag()+" leaves out kubespray, and the nodes hold no cluster", "Run without it.")
	}
}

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
