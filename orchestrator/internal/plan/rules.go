package plan

import (
	"encoding/json"
	"slices"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files"
)

// applyRules judges the variables as kubespray will see them, so it follows all that set one.
func (p *planner) applyRules() {
	if p.Goal != Apply {
		return
	}
	access := p.Config.Access
	in := files.Input{
		Release: p.Release, Inventory: p.Inventory, Outline: p.Outline, Extra: p.Extra, Lenient: p.Config.Installer,
		VaultOpen: access.VaultPassword != "" || access.VaultPasswordFile != "" || len(access.VaultIDs) > 0,
	}
	fallback, imposed := p.plan.AnsibleVariables()
	in.Fallback, in.Imposed = asDecoded(fallback), asDecoded(imposed)
	in.Addons, in.Gates = p.AddonNames(), p.Config.Gates
	// A waived error stays in sight as a warning. A waived warning has nothing left to say.
	silenced := func(f finding.Finding) bool {
		return f.Severity != finding.Error && slices.Contains(p.Config.SkipChecks, f.Check)
	}
	*p.found = append(*p.found, slices.DeleteFunc(files.Check(in), silenced)...)
}

// asDecoded gives kud's own values the types that Ansible's have.
func asDecoded(vars map[string]any) (decoded map[string]any) {
	// A value that JSON cannot hold stops the run when it is written for Ansible.
	if encoded, err := json.Marshal(vars); err == nil {
		_ = json.Unmarshal(encoded, &decoded)
	}
	return decoded
}
