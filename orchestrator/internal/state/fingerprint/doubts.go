package fingerprint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
)

// LookupCheck names the findings about lookups.
const LookupCheck = "lookup"

// Doubts returns a finding for each variable or file with a lookup that kud cannot compare, and their names.
func (r Results) Doubts(step string) (found finding.Findings, names []string) {
	for _, name := range slices.Sorted(maps.Keys(r)) {
		problem := finding.Finding{Check: LookupCheck, Severity: finding.Notice, Hint: "After a change to what it gives, " + rerun(step)}
		var reasons []string
		for _, doubt := range r[name].Doubts {
			// A generated password or credential is made to stay the same.
			if doubt != "plugin:password" && doubt != "written:" {
				problem.Severity = finding.Warning
			}
			reasons = append(reasons, reason(doubt))
		}
		if len(reasons) == 0 {
			continue
		}
		if ansible.IsVariableName(name) {
			problem.Variable = name
		}
		problem.Message = fmt.Sprintf("kud cannot tell whether %s has changed for %s: %s", name, step, strings.Join(reasons, "; "))
		found, names = append(found, problem), append(names, name)
	}
	return found, names
}

// Unrecorded says that a step passed before kud kept digests of these lookups.
func Unrecorded(step string, names []string) finding.Finding {
	return finding.Finding{
		Check: LookupCheck, Severity: finding.Notice,
		Message: fmt.Sprintf("kud has no record of what the lookups of %s gave when %s last ran", strings.Join(names, ", "), step),
		Hint:    "The next apply records what they give now. If that has changed since, " + rerun(step),
	}
}

func rerun(step string) string {
	if strings.Contains(step, "/") {
		return "run `kud apply --only " + step + "`."
	}
	return "run `kud apply --from " + step + "`."
}

func reason(doubt string) string {
	switch kind, name, _ := strings.Cut(doubt, ":"); kind {
	case "plugin":
		return "it does not run the lookup " + name + ", which may have side effects, use the network or give a new value each time"
	case "undefined":
		return "a lookup needs " + name + ", which is a fact or is not defined before the run"
	case "volatile":
		return "a lookup depends on time or chance, through " + name
	case "written":
		return "a lookup reads from the artifacts or the credentials, which a run writes"
	case "device":
		return "a lookup reads a pipe or a device"
	case "includes":
		return "a template that only the run can render includes other files"
	default:
		return "a lookup fails, as it does when its file is missing (a relative path starts at the role or the playbook, not at the inventory)"
	}
}
