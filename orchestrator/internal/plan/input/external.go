package input

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// External is what the API server shows of a cluster that kud reaches by a kubeconfig alone.
type External struct {
	Version string
	// Runtime is the one that all nodes have, or else a list of theirs.
	Runtime   string
	PolicyAPI bool
	// Machines changes when a node is added or replaced.
	Machines string
}

// IsExternal reports whether kud reaches the cluster by a kubeconfig alone.
func (in *Input) IsExternal() bool { return in.Config.Kubeconfig != "" }

// CheckExternal reports what a run with only a kubeconfig cannot do.
func CheckExternal(in *Input, found *finding.Findings) {
	for _, a := range in.Addons {
		if len(a.Kubespray) > 0 && in.Goal == Apply {
			found.Add(finding.Error, "addon-kubespray",
				fmt.Sprintf("the addon %q needs kubespray to set %s, and with --kubeconfig kud runs none", a.Name,
					strings.Join(slices.Sorted(maps.Keys(a.Kubespray)), ", ")),
				"Leave it out. If the nodes are set up for it, give --skip-check addon-kubespray.")
		}
	}
	if !in.HasKubectl && in.RunsTests() {
		found.Add(finding.Error, "kubectl", "the tests need kubectl, and there is none on PATH",
			"Install the kubectl of the cluster's version.")
	}
}
