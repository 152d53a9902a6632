package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// Foreign is what the API server shows of a cluster that kud reaches by a kubeconfig alone.
type Foreign struct {
	Version string
	// Runtime is the one that all nodes have, or else a list of theirs.
	Runtime   string
	PolicyAPI bool
	// Machines changes when a node is added or replaced.
	Machines string
}

// planForeign plans Kata, addons and tests. Until the cluster is asked, it is taken to have all that they need.
func (p *planner) planForeign() {
	cluster := cmp.Or(p.Foreign, &Foreign{Runtime: config.Containerd, PolicyAPI: true})
	p.living, p.policyAPI = true, cluster.PolicyAPI
	p.plan.Kubespray, p.plan.Provisional, p.plan.Runtime, p.plan.Live.Machines = "", p.Foreign == nil, cluster.Runtime, cluster.Machines
	p.describeCluster()
	p.leaveCloudAlone()
	p.chooseKata()
	p.checkAddons()
	for _, a := range p.Addons {
		if len(a.Kubespray) > 0 && p.Goal == Apply {
			p.found.Add(finding.Error, "addon-kubespray",
				fmt.Sprintf("the addon %q needs kubespray to set %s, and with --kubeconfig kud runs none", a.Name, strings.Join(slices.Sorted(maps.Keys(a.Kubespray)), ", ")),
				"Leave it out. If the nodes are set up for it, give --skip-check addon-kubespray.")
		}
	}
	if !p.HasKubectl && (p.Goal == Test || p.Config.Tests.Enabled) {
		p.found.Add(finding.Error, "kubectl", "the tests need kubectl, and there is none on PATH", "Install the kubectl of the cluster's version.")
	}

	// The folder may be that of a cluster that kud built, whose record stays whole.
	record := p.Record
	record.Addons, record.OtherAddons, record.AddonsDir, record.TestImage = nil, nil, p.Config.AddonsDir, p.Config.Tests.Image
	if record.Inventory == "" {
		record.Kubeconfig, record.Server, record.File = p.Config.Kubeconfig, p.Server, p.Config.File.Path
	}
	p.plan.Record = record
	p.rememberKata()
	p.rememberAddons()

	p.add(Step{Name: Kubeconfig, Log: kubernetesLog, Description: "connect with " + p.Config.Kubeconfig + ", and read what the cluster is"})
	if p.Goal == Apply {
		p.listFetchSteps()
		p.listClusterSteps()
	}
	p.listTestSteps()
}

func (p *planner) isForeign() bool { return p.Config.Kubeconfig != "" }
