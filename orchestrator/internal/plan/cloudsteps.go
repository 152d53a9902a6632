package plan

import (
	"fmt"

	"kud/orchestrator/internal/cloud"
)

// The steps with which `kud test` proves a cloud. Their own names keep them from standing in for an installation in the journal.
const (
	CloudNodes = CloudController + "/nodes"
	CSIClaim   = CSI + "/claim"
)

// ClaimCheck names the test of a claim, for --skip-check.
const ClaimCheck = "cloud-claim"

func (p *planner) listCloudSetupStep() {
	if p.Cloud != nil {
		p.add(Step{Name: CloudSetup, Log: cloudLog, Description: "fetch and render the cloud's charts and manifests"})
	}
}

func (p *planner) listCloudControllerStep() {
	switch {
	case p.Cloud == nil:
	case p.Goal != Apply || p.restoresOnly():
		p.add(Step{Name: CloudNodes, Log: cloudLog, Description: "prove that every node has its provider id"})
	default:
		p.add(p.cloudStep(CloudController, p.Cloud.Controller, "install the credentials and the cloud controller of %s, and wait for every node's provider id"))
	}
}

func (p *planner) listCSIStep() {
	switch plugin, _ := literal(p.effective("kube_network_plugin")); {
	case p.Cloud == nil || p.Cloud.CSI == nil:
	case p.Goal == Test:
		step := Step{Name: CSIClaim, Log: cloudLog, Description: "prove a claim of the default StorageClass"}
		if p.Config.Waived(ClaimCheck) {
			step.Skip = "--skip-check " + ClaimCheck
		}
		p.add(step)
	default:
		step := p.cloudStep(CSI, p.Cloud.CSI, "install the CSI driver of %s with a default StorageClass, and prove a claim")
		if plugin == "none" && !p.living {
			step.Skip = "with kube_network_plugin none, the driver's pods cannot start yet; apply again once the cluster has a network"
		}
		p.add(step)
	}
}

func (p *planner) cloudStep(name string, c *cloud.Component, description string) Step {
	what := p.Cloud.Name
	if version, _ := c.Version(p.kubeMinor()); version != "" {
		what += " (" + version + ")"
	}
	step := Step{Name: name, Log: cloudLog, Description: fmt.Sprintf(description, what), Vars: map[string]any{}}
	for key, v := range c.Given.Values {
		step.Vars[key] = v.Shown
	}
	return step
}
