package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

const crio = "crio"

// ChooseRuntime returns the container runtime, or "" when kud cannot tell.
func ChooseRuntime(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) (runtime string) {
	const name = "container_manager"
	value, source := set.Own(name)
	switch {
	case source == fromExtra:
		if asked := in.Config.Runtime; asked != "" && asked != value {
			found.Add(finding.Warning, "overridden-variable", "-e container_manager overrides the runtime that was asked for, "+asked,
				"Give only one of them.")
		}
	case in.Config.Runtime != "":
		value, source = in.Config.Runtime, in.Config.Source("runtime")
	case source == FromFile:
	case existing.BuiltWith[name] != "":
		value, source = existing.BuiltWith[name], FromCluster
	case source == FromInventory:
	case in.Config.Installer:
		value, source = config.Docker, fromInstaller
	default:
		value, source = config.Containerd, FromDefault
	}
	runtime, ok := hostvars.Literal(value)
	if !ok {
		found.Add(finding.Warning, config.RuntimeCheck, "container_manager is a template or in the vault, so kud cannot tell the runtime",
			"It is passed on as it is, without containerd's overrides or Kata. Give --runtime to have them.")
		return ""
	}
	if runtime != in.Config.Runtime && !slices.Contains([]string{config.Docker, config.Containerd, crio}, runtime) {
		found.Refuse(config.RuntimeCheck, fmt.Sprintf("unknown container runtime %q in container_manager (%s)", runtime, source),
			"Set it to containerd, docker or crio.")
		found.About(name)
	}
	set.impose(name, runtime, source, "kubespray's own default has changed over time")
	if in.Goal == input.Apply {
		guardOtherRuntimes(in, existing, set, runtime, found)
	}
	return runtime
}

// guardOtherRuntimes exists because kubespray uninstalls any other runtime
// without asking, and its containers and images with it.
func guardOtherRuntimes(in *input.Input, existing input.Existing, set *Set, runtime string, found *finding.Findings) {
	const name, hint = "runtime-change", "Choose that runtime, or accept losing it and its containers with --skip-check runtime-change."
	if built := existing.BuiltWith["container_manager"]; built != "" && built != runtime {
		found.Add(finding.Error, name, fmt.Sprintf("the cluster runs on %s, which kubespray would uninstall to make way for %s", built,
			runtime), hint)
		return
	}
	if in.Observed == nil {
		return
	}
	members := in.Inventory.Names(inventory.ControlPlane, inventory.Worker)
	for _, other := range slices.Sorted(maps.Keys(in.Observed.Running)) {
		hosts := in.Observed.Running[other]
		// kubespray gives a host that only runs etcd no runtime, unless etcd needs it.
		if etcd, _ := hostvars.Literal(set.Effective("etcd_deployment_type")); etcd != config.Docker {
			hosts = slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !slices.Contains(members, host) })
		}
		if other != runtime && len(hosts) > 0 {
			found.AddOnHost(hosts[0], finding.Error, name, fmt.Sprintf("%s runs on %s, and kubespray would uninstall it to make way for %s",
				other, strings.Join(hosts, ", "), runtime), hint)
		}
	}
}

// SetContainerdOverrides sets the type of etcd and the cgroup drivers that go with containerd.
func SetContainerdOverrides(in *input.Input, existing input.Existing, set *Set, runtime string, found *finding.Findings) {
	const etcdType = "etcd_deployment_type"
	containerd, noEtcdHosts := runtime == config.Containerd, len(in.Inventory.Names(inventory.Etcd)) == 0
	if _, insisted := in.Extra[etcdType]; !keep(in, existing, set, etcdType) && containerd && !insisted && !existing.Exists &&
		!noEtcdHosts {
		set.impose(etcdType, "host", fromOverride, "etcd runs under systemd, apart from the runtime")
	}
	if value := set.Effective(etcdType); noEtcdHosts && len(in.Inventory.Hosts) > 0 && in.Goal == input.Apply {
		if etcd, ok := hostvars.Literal(value); value == nil || (ok && etcd != "kubeadm") {
			found.Add(finding.Error, "etcd-hosts", in.Config.Inventory+": no host is in the group etcd",
				"Put an odd number of hosts there, or set etcd_deployment_type to kubeadm.")
		}
	}
	if containerd {
		setCgroupDrivers(in, existing, set, found)
	}
}

// setCgroupDrivers moves both variables together: when the kubelet and
// containerd disagree, no container starts.
func setCgroupDrivers(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	const why = "the kubelet and containerd must use the same cgroup driver"
	askedDriver, driverAsked := in.Extra[input.KubeletDriver]
	askedSystemd, systemdAsked := in.Extra[input.SystemdCgroup]
	driver, driverKnown := hostvars.Literal(askedDriver)
	systemd, systemdKnown := hostvars.Truth(askedSystemd)
	source := set.SourceOfExtra(input.SystemdCgroup)
	if driverAsked {
		source = set.SourceOfExtra(input.KubeletDriver)
	}
	switch {
	case driverAsked && !driverKnown:
		if !systemdAsked {
			set.Put(Variable{Name: input.SystemdCgroup, Value: hostvars.Template("{{ kubelet_cgroup_driver == 'systemd' }}"),
				Source: source, Why: why})
		}
		return
	case systemdAsked && !systemdKnown:
		return // kubespray derives the kubelet's driver from it
	case driverAsked:
		if (driver != "systemd" && driver != "cgroupfs") || (systemdAsked && systemd != (driver == "systemd")) {
			found.Refuse("cgroup-driver", fmt.Sprintf("%s=%s (%s) is no driver, or contradicts %s", input.KubeletDriver, driver, source,
				input.SystemdCgroup),
				"Give kubelet_cgroup_driver=systemd or cgroupfs alone: kud sets containerd's side.")
			found.About(input.KubeletDriver)
		}
	case systemdAsked && systemd:
		driver = "systemd"
	case systemdAsked:
		driver = "cgroupfs"
	case existing.BuiltWith[input.KubeletDriver] != "":
		driver, source = existing.BuiltWith[input.KubeletDriver], FromCluster
	case existing.Exists:
		return
	default:
		driver, source = "cgroupfs", fromOverride
	}
	set.impose(input.KubeletDriver, driver, source, why)
	set.impose(input.SystemdCgroup, driver == "systemd", source, why)
}
