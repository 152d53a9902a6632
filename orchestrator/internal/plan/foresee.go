package plan

import (
	"fmt"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/redact"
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
	var added finding.Findings
	add := func(f finding.Finding) {
		if !isWrong[f.Variable] && (f.Severity == finding.Error || !slices.Contains(in.Config.SkipChecks, f.Check)) {
			f.Foreseen = true
			added = append(added, f)
			note(f)
		}
	}
	if values != nil && p.rules != nil {
		for _, f := range p.rules(withoutSecrets(in, values)) {
			if !said[subject{f.Check, f.Variable}] {
				add(traceToSources(in, values, f))
				note(f)
			}
		}
	}
	for _, f := range rendered {
		add(f)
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

// traceToSources has a finding about a template name the variables that it was made from. Where it only repeats one, as
// kubespray's default or the user's "{{ name }}" does, that is the one to correct.
func traceToSources(in *Input, values hostvars.Evaluated, f finding.Finding) finding.Finding {
	host := in.Inventory.Hosts[max(0, slices.IndexFunc(in.Inventory.Hosts, func(h inventory.Host) bool { return h.Name == f.Host }))]
	result, _ := values(host.Name, f.Variable)
	if len(result.From) == 0 {
		return f
	}
	f.Message += fmt.Sprintf(" (%s is made from %s)", f.Variable, finding.List(result.From))
	own := hostvars.Layers{Extra: in.Extra}.Own(host.Vars, f.Variable)
	if text, _ := own.Unrendered(); len(result.From) == 1 && (!own.Defined || strings.Trim(text, "{} ") == result.From[0]) {
		f.Variable = result.From[0]
	}
	return f
}

// withoutSecrets keeps from the rules, which quote values, all that is made from a secret: a filter would defeat its mask.
func withoutSecrets(in *Input, values hostvars.Evaluated) hostvars.Evaluated {
	isSecret := func(name string) bool {
		return redact.IsSecretName(name) || strings.HasPrefix(name, "vault_") || input.HoldsSecret(in, fmt.Sprint(in.Extra[name]))
	}
	return func(host, name string) (hostvars.Result, bool) {
		result, has := values(host, name)
		return result, has && !slices.ContainsFunc(result.From, isSecret)
	}
}

// SpareRunningCluster leaves a foreseen error only where it is about a new host, or names a variable that this run changes.
// last is nil when that is not known.
func (p *Plan) SpareRunningCluster(last *state.Applied, now state.Applied) {
	if !p.Change.Established() {
		return
	}
	var changed, added []string
	if last != nil {
		changed, _, added = last.Compare(now)
	}
	for i, f := range p.Findings {
		if f.Foreseen && f.Severity == finding.Error && !slices.ContainsFunc(changed, f.Names) && !slices.Contains(added, f.Host) {
			p.Findings[i].Severity = finding.Warning
			p.Findings[i].Hint += " The cluster is running, and this run does not change that, so it goes on."
		}
	}
}
