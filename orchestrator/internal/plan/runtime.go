package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

const (
	crio          = "crio"
	kubeletDriver = "kubelet_cgroup_driver"
	systemdCgroup = "containerd_use_systemd_cgroup"
)

func (p *planner) chooseRuntime() {
	const name = "container_manager"
	value, source := p.own(name)
	switch {
	case source == fromExtra:
		if asked := p.Config.Runtime; asked != "" && asked != value {
			p.found.Add(finding.Warning, "overridden-variable", "-e container_manager beats the runtime that was asked for, "+asked, "Give only one of them.")
		}
	case p.Config.Runtime != "":
		value, source = p.Config.Runtime, p.Config.Source("runtime")
	case source == fromFile:
	case p.kept[name] != "":
		value, source = p.kept[name], fromCluster
	case source == fromInventory:
	case p.Config.Installer:
		value, source = config.Docker, fromInstaller
	default:
		value, source = config.Containerd, fromDefault
	}
	runtime, ok := literal(value)
	if !ok {
		p.found.Add(finding.Warning, config.RuntimeCheck, "container_manager is a template or in the vault, so kud cannot tell the runtime",
			"It is passed on as it is, without containerd's overrides or Kata. Give --runtime to have them.")
		return
	}
	if runtime != p.Config.Runtime && !slices.Contains([]string{config.Docker, config.Containerd, crio}, runtime) {
		p.found.Refuse(config.RuntimeCheck, fmt.Sprintf("unknown container runtime %q in container_manager (%s)", runtime, source),
			"Set it to containerd, docker or crio.")
		p.lastFindingIsAbout(name)
	}
	p.plan.Runtime = runtime
	p.impose(name, runtime, source, "kubespray's own default has changed over time")
	if p.Goal == Apply {
		p.guardOtherRuntimes()
	}
}

// guardOtherRuntimes exists because kubespray uninstalls any other runtime
// without asking, and its containers and images with it.
func (p *planner) guardOtherRuntimes() {
	const name, hint = "runtime-change", "Choose that runtime, or consent to losing it and its containers with --skip-check runtime-change."
	if built := p.kept["container_manager"]; built != "" && built != p.plan.Runtime {
		p.found.Add(finding.Error, name, fmt.Sprintf("the cluster runs on %s, which kubespray would uninstall to make way for %s", built, p.plan.Runtime), hint)
		return
	}
	if p.Observed == nil {
		return
	}
	members := p.Inventory.Names(inventory.ControlPlane, inventory.Worker)
	for _, other := range slices.Sorted(maps.Keys(p.Observed.running)) {
		hosts := p.Observed.running[other]
		// kubespray gives a host that only runs etcd no runtime, unless etcd needs it.
		if etcd, _ := literal(p.effective("etcd_deployment_type")); etcd != config.Docker {
			hosts = slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !slices.Contains(members, host) })
		}
		if other != p.plan.Runtime && len(hosts) > 0 {
			p.found.AddOnHost(hosts[0], finding.Error, name, fmt.Sprintf("%s runs on %s, and kubespray would uninstall it to make way for %s",
				other, strings.Join(hosts, ", "), p.plan.Runtime), hint)
		}
	}
}

func (p *planner) setContainerdOverrides() {
	const etcdType = "etcd_deployment_type"
	containerd, noEtcdHosts := p.plan.Runtime == config.Containerd, len(p.Inventory.Names(inventory.Etcd)) == 0
	if _, insisted := p.Extra[etcdType]; !p.keep(etcdType) && containerd && !insisted && !p.living && !noEtcdHosts {
		p.impose(etcdType, "host", fromOverride, "etcd runs under systemd, apart from the runtime")
	}
	if value := p.effective(etcdType); noEtcdHosts && len(p.Inventory.Hosts) > 0 && p.Goal == Apply {
		if etcd, ok := literal(value); value == nil || (ok && etcd != "kubeadm") {
			p.found.Add(finding.Error, "etcd-hosts", p.Config.Inventory+": no host is in the group etcd",
				"Put an odd number of hosts there, or set etcd_deployment_type to kubeadm.")
		}
	}
	if containerd {
		p.setCgroupDrivers()
	}
}

// setCgroupDrivers moves both variables together: when the kubelet and
// containerd disagree, no container starts.
func (p *planner) setCgroupDrivers() {
	const why = "the kubelet and containerd must use the same cgroup driver"
	askedDriver, driverAsked := p.Extra[kubeletDriver]
	askedSystemd, systemdAsked := p.Extra[systemdCgroup]
	driver, driverKnown := literal(askedDriver)
	systemd, systemdKnown := truth(askedSystemd)
	source := p.sourceOfExtra(systemdCgroup)
	if driverAsked {
		source = p.sourceOfExtra(kubeletDriver)
	}
	switch {
	case driverAsked && !driverKnown:
		if !systemdAsked {
			p.set(Variable{Name: systemdCgroup, Value: template("{{ kubelet_cgroup_driver == 'systemd' }}"), Source: source, Why: why})
		}
		return
	case systemdAsked && !systemdKnown:
		return // kubespray derives the kubelet's driver from it
	case driverAsked:
		if (driver != "systemd" && driver != "cgroupfs") || (systemdAsked && systemd != (driver == "systemd")) {
			p.found.Refuse("cgroup-driver", fmt.Sprintf("%s=%s (%s) is no driver, or contradicts %s", kubeletDriver, driver, source, systemdCgroup),
				"Give kubelet_cgroup_driver=systemd or cgroupfs alone: kud sets containerd's side.")
			p.lastFindingIsAbout(kubeletDriver)
		}
	case systemdAsked && systemd:
		driver = "systemd"
	case systemdAsked:
		driver = "cgroupfs"
	case p.kept[kubeletDriver] != "":
		driver, source = p.kept[kubeletDriver], fromCluster
	case p.living:
		return
	default:
		driver, source = "cgroupfs", fromOverride
	}
	p.impose(kubeletDriver, driver, source, why)
	p.impose(systemdCgroup, driver == "systemd", source, why)
}
