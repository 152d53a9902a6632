package vars

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

// ChooseCloud has the kubelets leave their nodes to an external cloud controller, and checks that it can work.
func ChooseCloud(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	if in.Goal != input.Apply {
		return
	}
	checkCloudChange(in, existing, set, found)
	if in.Config.Cloud.External {
		setCloudProvider(set, found)
		set.tolerate("dns_extra_tolerations", "the nodes may resolve the cloud's names through CoreDNS",
			[]any{cloud.Toleration(cloud.Taint)})
	}
	if in.Cloud != nil {
		*found = append(*found, in.Cloud.Lacks...)
		checkCloudComponents(in, set, found)
		checkNodeNames(in, set, found)
	}
}

func addCloudFinding(in *input.Input, found *finding.Findings, key string, severity finding.Severity, name, message, hint string) {
	*found = append(*found, in.Config.CloudFinding(key, finding.Finding{Check: name, Severity: severity, Message: message, Hint: hint}))
}

// checkCloudChange leaves alone a cluster whose own variables see to the provider.
func checkCloudChange(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	if in.Observed == nil || !existing.Exists {
		return
	}
	own, _ := set.Own("cloud_provider")
	text, known := hostvars.Literal(own)
	switch wanted, has := in.Config.Cloud.External, in.Observed.Has(input.ExternalCloud); {
	case wanted && !has:
		addCloudFinding(in, found, "external", finding.Error, "cloud-change",
			"cloud.external is on, but this cluster's nodes joined without an external cloud provider",
			"A controller initialises a node only as it joins. Turn it off, or install on fresh nodes.")
	case has && !wanted && (own == nil || (known && text == "")):
		addCloudFinding(in, found, "external", finding.Error, "cloud-change",
			"this cluster's kubelets run with an external cloud provider, and this run would take it from them",
			"Put cloud.external back, and give that cluster.yaml with -f. If you run the controller yourself, set "+
				"cloud_provider: external.")
	}
}

func setCloudProvider(set *Set, found *finding.Findings) {
	for _, v := range []Variable{
		{Name: "cloud_provider", Value: "external", Why: "kubelets leave their nodes to the cloud controller"},
		{Name: "external_cloud_provider", Value: "manual", Why: "kud installs the controller"},
	} {
		own, source := set.Own(v.Name)
		if text, known := hostvars.Literal(own); known && text != v.Value && (text != "" || source != FromInventory) {
			found.Refuse("cloud", fmt.Sprintf("%s is %q (%s), but cloud.external needs %s", v.Name, text, source, v.Value),
				"Remove the variable. To have kubespray install its own controller, remove cloud.external instead.")
			found.About(v.Name)
		}
		v.Source = fromKud
		set.Put(v)
	}
}

func checkCloudComponents(in *input.Input, set *Set, found *finding.Findings) {
	for _, c := range in.Cloud.Components() {
		if version, fits := c.Version(set.KubeMinor()); !fits {
			addCloudFinding(in, found, "name", finding.Warning, "cloud-version",
				fmt.Sprintf("kud knows no %s of %s for Kubernetes 1.%d, and takes %s", path.Base(c.Name), in.Cloud.Name, set.KubeMinor(),
					version),
				"Choose one with "+addon.Title(c.Name)+".version.")
		}
		for _, name := range slices.Sorted(maps.Keys(c.Conflicts)) {
			if own, _ := hostvars.Literal(set.Effective(name)); sameValue(own, c.Conflicts[name]) {
				found.Add(finding.Error, "cloud-conflict",
					fmt.Sprintf("with %s: %s, kubespray installs a second CSI driver for %s", name, own, in.Cloud.Name),
					"Remove the variable, or keep kubespray's driver with cloud.storage: own.")
				found.About(name)
			}
		}
	}
}

func checkNodeNames(in *input.Input, set *Set, found *finding.Findings) {
	if set.Effective("kube_override_hostname") != nil {
		return
	}
	fitting := regexp.MustCompile(in.Cloud.NodeNames)
	for _, name := range in.Inventory.Names(inventory.ControlPlane, inventory.Worker) {
		if !fitting.MatchString(name) {
			found.AddOnHost(name, finding.Warning, "cloud-node-name",
				fmt.Sprintf("the controller of %s is unlikely to find a node named %s", in.Cloud.Name, name), in.Cloud.Nodes)
			return
		}
	}
}

// LeaveCloudAlone says that a run with only a kubeconfig does not manage the cloud.
func LeaveCloudAlone(in *input.Input, found *finding.Findings) {
	if in.Config.Cloud.External {
		addCloudFinding(in, found, "external", finding.Notice, "cloud",
			"with a kubeconfig, kud leaves the cloud's controller and CSI driver as they are",
			"To change them, apply with the cluster's hosts.")
	}
}
