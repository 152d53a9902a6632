package plan

import (
	"fmt"
	"slices"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// RunsKubespray reports whether the plan has decided on a playbook.
func (p *Plan) RunsKubespray() bool {
	step := p.step(Kubespray)
	return step != nil && step.Decision == Run && p.Change.Playbook != ""
}

// AddForeseen adds what the rules find once templates have their values, and what rendering has found. A variable
// that has an error keeps that one alone, since a rule words it best. It returns the end of the plan's findings that is new.
func (p *Plan) AddForeseen(in *Input, values hostvars.Evaluated, rendered finding.Findings) finding.Findings {
	type subject struct{ check, variable string }
	said, isWrong := map[subject]bool{}, map[string]bool{}
	note := func(f finding.Finding) {
		said[subject{f.Check, f.Variable}] = true
		if f.Variable != "" && (f.Severity == finding.Error || f.IsWaived()) {
			isWrong[f.Variable] = true
		}
	}
	for _, f := range p.Findings {
		note(f)
	}
	var ruled, added finding.Findings
	if values != nil && p.rules != nil {
		ruled = slices.DeleteFunc(p.rules(values), func(f finding.Finding) bool { return said[subject{f.Check, f.Variable}] })
	}
	for _, f := range slices.Concat(traceToSources(in, values, ruled), rendered) {
		if !isWrong[f.Variable] && (f.Severity == finding.Error || !slices.Contains(in.Config.SkipChecks, f.Check)) {
			f.Foreseen = true
			added = append(added, f)
			note(f)
		}
	}
	in.Config.File.Place(added)
	added.Waive(in.Config.SkipChecks)
	// A doubt about a value's type has its answer now.
	p.Findings = append(slices.DeleteFunc(p.Findings, func(f finding.Finding) bool {
		return f.Check == "type" && f.Severity == finding.Warning && !f.IsWaived() &&
			slices.ContainsFunc(added, func(later finding.Finding) bool { return later.Variable == f.Variable })
	}), added...)
	return p.Findings[len(p.Findings)-len(added):]
}

// traceToSources has a finding about a template name the variables that it was made from. With only one, that is the one to correct.
func traceToSources(in *Input, values hostvars.Evaluated, found finding.Findings) finding.Findings {
	for i, f := range found {
		host := f.Host
		if host == "" {
			host = in.Inventory.Hosts[0].Name
		}
		if result, _ := values(host, f.Variable); len(result.From) > 0 {
			found[i].Message += fmt.Sprintf(" (%s is made from %s)", f.Variable, finding.List(result.From))
			if len(result.From) == 1 {
				found[i].Variable = result.From[0]
			}
		}
	}
	return found
}

// SpareRunningCluster leaves a foreseen error only to a variable that this run changes. last is nil when that is not known.
func (p *Plan) SpareRunningCluster(last *state.Applied, now state.Applied) {
	if !p.Change.Established() {
		return
	}
	var changed []string
	if last != nil {
		changed, _, _ = last.Compare(now)
	}
	for i, f := range p.Findings {
		if f.Foreseen && f.Severity == finding.Error && !slices.Contains(changed, f.Variable) {
			p.Findings[i].Severity = finding.Warning
			p.Findings[i].Hint += " The cluster is running, and this run does not change the variable, so it goes on."
		}
	}
}
