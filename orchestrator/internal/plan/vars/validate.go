package vars

import (
	"encoding/json"
	"slices"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/validate/files"
)

// ApplyRules judges the variables as kubespray will see them, so it follows all that set one.
func ApplyRules(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	if in.Goal != input.Apply {
		return
	}
	access := in.Config.Access
	cluster := files.Input{
		Release: in.Release, Inventory: in.Inventory, Outline: in.Outline, Extra: in.Extra, Lenient: in.Config.Installer,
		VaultOpen: access.VaultPassword != "" || access.VaultPasswordFile != "" || len(access.VaultIDs) > 0,
	}
	fallback, imposed := ForAnsible(set.list)
	cluster.Fallback, cluster.Imposed = asDecoded(fallback), asDecoded(imposed)
	cluster.Addons, cluster.Gates, cluster.Running = in.AddonNames(), in.Config.Gates, existing.Established
	// A waived error stays in sight as a warning. A waived warning has nothing left to say.
	silenced := func(f finding.Finding) bool {
		return f.Severity != finding.Error && slices.Contains(in.Config.SkipChecks, f.Check)
	}
	*found = append(*found, slices.DeleteFunc(files.Check(cluster), silenced)...)
}

// asDecoded gives kud's own values the types that Ansible's have.
func asDecoded(vars map[string]any) (decoded map[string]any) {
	// A value that JSON cannot hold stops the run when it is written for Ansible.
	if encoded, err := json.Marshal(vars); err == nil {
		_ = json.Unmarshal(encoded, &decoded)
	}
	return decoded
}
