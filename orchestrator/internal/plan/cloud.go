package plan

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/finding"
)

// CloudInput is the cloud's descriptor, with what the user gave for it. It is nil without an external provider.
type CloudInput = *cloud.Provider

// KubeVersion returns the version of Kubernetes that kubespray is given, or "" when kud cannot tell.
func (p *Plan) KubeVersion() (version string) {
	for _, v := range p.Variables {
		if text, known := literal(v.Value); v.Name == kubeVersion && known {
			version = text
		}
	}
	return version
}

func (p *planner) chooseCloud() {
	if name := p.Config.CloudName(); name != "" {
		source := fromFile
		if p.Config.Cloud.Name == "" {
			source = "Terraform"
		}
		p.plan.Settings = append(p.plan.Settings, Setting{"cloud.name", name, source})
	}
	if p.Config.Cloud.External {
		p.plan.Settings = append(p.plan.Settings, Setting{"cloud.external", true, fromFile})
	}
	if p.Goal != Apply {
		return
	}
	p.checkCloudChange()
	if p.Config.Cloud.External {
		p.setCloudProvider()
		p.tolerate("dns_extra_tolerations", "the nodes may resolve the cloud's names through CoreDNS", []any{cloud.Toleration(cloud.Taint)})
	}
	if p.Cloud != nil {
		*p.found = append(*p.found, p.Cloud.Lacks...)
		p.checkCloudComponents()
		p.checkNodeNames()
	}
}

func (p *planner) addCloudFinding(key string, severity finding.Severity, name, message, hint string) {
	*p.found = append(*p.found, p.Config.CloudFinding(key, finding.Finding{Check: name, Severity: severity, Message: message, Hint: hint}))
}

// checkCloudChange leaves alone a cluster whose own variables see to the provider.
func (p *planner) checkCloudChange() {
	if p.Observed == nil || !p.living {
		return
	}
	own, _ := p.own("cloud_provider")
	text, known := literal(own)
	switch wanted, has := p.Config.Cloud.External, p.Observed.has(externalCloud); {
	case wanted && !has:
		p.addCloudFinding("external", finding.Error, "cloud-change", "cloud.external is on, but this cluster's nodes joined without an external cloud provider",
			"A controller initialises a node only as it joins. Turn it off, or install on fresh nodes.")
	case has && !wanted && (own == nil || (known && text == "")):
		p.addCloudFinding("external", finding.Error, "cloud-change", "this cluster's kubelets run with an external cloud provider, and this run would take it from them",
			"Put cloud.external back, and give that cluster.yaml with -f. If you run the controller yourself, set cloud_provider: external.")
	}
}

func (p *planner) setCloudProvider() {
	for _, v := range []Variable{
		{Name: "cloud_provider", Value: "external", Why: "kubelets leave their nodes to the cloud controller"},
		{Name: "external_cloud_provider", Value: "manual", Why: "kud installs the controller"},
	} {
		own, source := p.own(v.Name)
		if text, known := literal(own); known && text != v.Value && (text != "" || source != fromInventory) {
			p.found.Refuse("cloud", fmt.Sprintf("%s is %q (%s), but cloud.external needs %s", v.Name, text, source, v.Value),
				"Remove the variable. To have kubespray install its own controller, remove cloud.external instead.")
			p.lastFindingIsAbout(v.Name)
		}
		v.Source = fromKud
		p.set(v)
	}
}

func (p *planner) checkCloudComponents() {
	for _, c := range p.Cloud.Components() {
		if version, fits := c.Version(p.kubeMinor()); !fits {
			p.addCloudFinding("name", finding.Warning, "cloud-version",
				fmt.Sprintf("kud knows no %s of %s for Kubernetes 1.%d, and takes %s", path.Base(c.Name), p.Cloud.Name, p.kubeMinor(), version),
				"Choose one with "+addon.Title(c.Name)+".version.")
		}
		for _, name := range slices.Sorted(maps.Keys(c.Conflicts)) {
			if own, _ := literal(p.effective(name)); sameValue(own, c.Conflicts[name]) {
				p.found.Add(finding.Error, "cloud-conflict", fmt.Sprintf("with %s: %s, kubespray installs a second CSI driver for %s", name, own, p.Cloud.Name),
					"Remove the variable, or keep kubespray's driver with cloud.storage: own.")
				p.lastFindingIsAbout(name)
			}
		}
	}
}

func (p *planner) checkNodeNames() {
	if p.effective("kube_override_hostname") != nil {
		return
	}
	fitting := regexp.MustCompile(p.Cloud.NodeNames)
	for _, name := range p.Inventory.Names(inventory.ControlPlane, inventory.Worker) {
		if !fitting.MatchString(name) {
			p.found.AddOnHost(name, finding.Warning, "cloud-node-name", fmt.Sprintf("the controller of %s is unlikely to find a node named %s", p.Cloud.Name, name), p.Cloud.Nodes)
			return
		}
	}
}

func (p *planner) leaveCloudAlone() {
	if p.Config.Cloud.External {
		p.addCloudFinding("external", finding.Notice, "cloud", "with a kubeconfig, kud leaves the cloud's controller and CSI driver as they are", "To change them, apply with the cluster's hosts.")
	}
}
