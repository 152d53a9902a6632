package plan

import (
	"fmt"
	"slices"

	"kud/orchestrator/internal/finding"
)

// fixedSettings cannot change under a living cluster. The runtime has a check of its own.
var fixedSettings = []struct{ variable, what string }{
	{kubeletDriver, "cgroup driver"}, {"kube_network_plugin", "network plugin"}, {"kube_pods_subnet", "range of pod addresses"},
	{"kube_service_addresses", "range of service addresses"}, {"cluster_name", "name in kubeadm"}, {"dns_domain", "DNS domain"},
	{"kube_pods_subnet_ipv6", "IPv6 range of pod addresses"}, {"kube_service_addresses_ipv6", "IPv6 range of service addresses"},
	{"etcd_deployment_type", "type of etcd"},
}

// overridable are those in which containerd's overrides beat the inventory at birth.
var overridable = []string{kubeletDriver, "etcd_deployment_type"}

func (p *planner) checkFixedSettings() {
	if !p.plan.Change.established || p.Goal != Apply {
		return
	}
	for _, fixed := range fixedSettings {
		name, kept := fixed.variable, p.kept[fixed.variable]
		value, source := p.own(name)
		asked, known := literal(value)
		if systemd, given := truth(p.Extra[systemdCgroup]); name == kubeletDriver && given && p.Extra[name] == nil {
			name, source = systemdCgroup, p.sourceOfExtra(systemdCgroup)
			asked, known = map[bool]string{true: "systemd", false: "cgroupfs"}[systemd], true
		}
		if !known || kept == "" || asked == kept || (source == fromInventory && p.neverHeld(name, asked)) {
			continue
		}
		p.found.Add(finding.Error, "fixed-setting", fmt.Sprintf("the cluster's %s is %s and cannot change, but %s (%s) asks for %s", fixed.what, kept, name, source, asked),
			"Put the old value back. For another, take a backup of your workloads, run `kud reset`, and install again.")
		p.lastFindingIsAbout(name)
	}
}

// neverHeld reports whether the inventory's value is no change, but one that the cluster has never had. kud overrules it, with a warning.
func (p *planner) neverHeld(name, value string) bool {
	before, noted := p.Record.Overruled[name]
	return p.Config.Installer || (noted && before == value) || (p.Record.Overruled == nil && slices.Contains(overridable, name))
}

// overruled notes the inventory's side of what may be overridden, so that a later edit of it can be told.
func (p *planner) overruled() map[string]string {
	values := map[string]string{}
	for _, name := range overridable {
		values[name] = ""
		if value, source := p.own(name); source == fromInventory {
			values[name], _ = literal(value)
		}
	}
	return values
}
