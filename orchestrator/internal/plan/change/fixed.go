package change

import (
	"fmt"
	"slices"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
)

// fixedSettings cannot change under a running cluster. The runtime has a check of its own.
var fixedSettings = []struct{ variable, what string }{
	{input.KubeletDriver, "cgroup driver"}, {"kube_network_plugin", "network plugin"}, {"kube_pods_subnet", "range of pod addresses"},
	{"kube_service_addresses", "range of service addresses"}, {"cluster_name", "name in kubeadm"}, {"dns_domain", "DNS domain"},
	{"kube_pods_subnet_ipv6", "IPv6 range of pod addresses"}, {"kube_service_addresses_ipv6", "IPv6 range of service addresses"},
	{"etcd_deployment_type", "type of etcd"},
}

// overridable are those in which containerd's overrides beat the inventory at creation.
var overridable = []string{input.KubeletDriver, "etcd_deployment_type"}

// CheckFixedSettings rejects a change of what a running cluster cannot change.
func CheckFixedSettings(in *input.Input, existing input.Existing, set *vars.Set, found *finding.Findings) {
	if !existing.Established || in.Goal != input.Apply {
		return
	}
	for _, fixed := range fixedSettings {
		name, kept := fixed.variable, existing.BuiltWith[fixed.variable]
		value, source := set.Own(name)
		asked, known := hostvars.Literal(value)
		if systemd, given := hostvars.Truth(in.Extra[input.SystemdCgroup]); name == input.KubeletDriver && given && in.Extra[name] == nil {
			name, source = input.SystemdCgroup, set.SourceOfExtra(input.SystemdCgroup)
			asked, known = map[bool]string{true: "systemd", false: "cgroupfs"}[systemd], true
		}
		if !known || kept == "" || asked == kept || (source == vars.FromInventory && neverHeld(in, name, asked)) {
			continue
		}
		found.Add(finding.Error, "fixed-setting",
			fmt.Sprintf("the cluster's %s is %s and cannot change, but %s (%s) asks for %s", fixed.what, kept, name, source, asked),
			"Put the old value back. For another, take a backup of your workloads, run `kud reset`, and install again.")
		found.About(name)
	}
}

// neverHeld reports whether the inventory's value is no change, but one that the cluster has never had. kud overrules it, with a warning.
func neverHeld(in *input.Input, name, value string) bool {
	before, noted := in.Record.Overruled[name]
	return in.Config.Installer || (noted && before == value) || (in.Record.Overruled == nil && slices.Contains(overridable, name))
}

// Overruled notes the inventory's side of what may be overridden, so that a later edit of it can be told.
func Overruled(set *vars.Set) map[string]string {
	values := map[string]string{}
	for _, name := range overridable {
		values[name] = ""
		if value, source := set.Own(name); source == vars.FromInventory {
			values[name], _ = hostvars.Literal(value)
		}
	}
	return values
}
