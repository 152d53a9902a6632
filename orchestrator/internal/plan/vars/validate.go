package vars

import (
	"encoding/json"
	"slices"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/validate/files"
)

// Rules judges the variables, with the values that Ansible has found for their templates.
type Rules func(hostvars.Evaluated) finding.Findings

// ApplyRules judges the variables as kubespray will see them, so it follows all that set one.
func ApplyRules(in *input.Input, set *Set, found *finding.Findings) Rules {
	if in.Goal != input.Apply {
		return nil
	}
	access := in.Config.Access
	cluster := files.Input{
		Release: in.Release, Inventory: in.Inventory, Outline: in.Outline, Extra: in.Extra, Lenient: in.Config.Installer,
		VaultOpen: access.VaultPassword != "" || access.VaultPasswordFile != "" || len(access.VaultIDs) > 0,
	}
	fallback, imposed := ForAnsible(set.list)
	cluster.Fallback, cluster.Imposed = asDecoded(fallback), asDecoded(imposed)
	cluster.Addons, cluster.Gates = in.AddonNames(), in.Config.Gates
	// A waived error stays in sight as a warning. A waived warning has nothing left to say.
	silenced := func(f finding.Finding) bool {
		return f.Severity != finding.Error && slices.Contains(in.Config.SkipChecks, f.Check)
	}
	rules := func(evaluated hostvars.Evaluated) finding.Findings {
		cluster.Evaluated = evaluated
		return slices.DeleteFunc(files.Check(cluster), silenced)
	}
	*found = append(*found, rules(nil)...)
	return rules
}

// asDecoded gives kud's own values the types that Ansible's have.
func asDecoded(vars map[string]any) (decoded map[string]any) {
	// A value that JSON cannot hold stops the run when it is written for Ansible.
	if encoded, err := json.Marshal(vars); err == nil {
		_ = json.Unmarshal(encoded, &decoded)
	}
	return decoded
}
