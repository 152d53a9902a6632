package rollout

import (
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/kubespray"
)

const cpuState = "/var/lib/kubelet/cpu_manager_state"

// ResetCPUManager has the kubelet start without the state of its old policy.
func (e *Edit) ResetCPUManager() {
	if e.Restart("kubelet"); !slices.Contains(e.Discards, cpuState) {
		e.Discards = append(e.Discards, cpuState)
	}
}

// managers keep what they have given to containers in a file, and stop the kubelet when that does not fit their settings.
var managers = []struct {
	state string
	// policy and others match keys of the configuration and flags, in lower case and without hyphens.
	policy, others *regexp.Regexp
}{
	{
		cpuState, regexp.MustCompile(`cpumanagerpolicy *[:=] *["']?(\w+)`),
		regexp.MustCompile(`(?m)(cpumanagerpolicyoptions|reserved(system)?cpus|(kube|system)reserved) *(=\S*|:.*(\n[ -].*)*)`),
	},
	{
		"/var/lib/kubelet/memory_manager_state", regexp.MustCompile(`memorymanagerpolicy *[:=] *["']?(\w+)`),
		regexp.MustCompile(`(?m)reservedmemory *(=\S*|:.*(\n[ -].*)*)`),
	},
}

// staleState returns the kubelet's files of state that a change to its configuration or its flags makes invalid.
func staleState(path, before, after string) (stale []string) {
	if path != kubespray.KubeletConfig && path != kubespray.KubeletFlags {
		return nil
	}
	before, after = strings.ToLower(strings.ReplaceAll(before, "-", "")), strings.ToLower(strings.ReplaceAll(after, "-", ""))
	for _, manager := range managers {
		policy := func(text string) string {
			if match := manager.policy.FindStringSubmatch(text); match != nil {
				return match[1]
			}
			return "none"
		}
		othersDiffer := !slices.Equal(manager.others.FindAllString(before, -1), manager.others.FindAllString(after, -1))
		if policy(before) != policy(after) || (policy(after) != "none" && othersDiffer) {
			stale = append(stale, manager.state)
		}
	}
	return stale
}
