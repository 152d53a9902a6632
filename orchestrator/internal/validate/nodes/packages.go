package nodes

import (
	"slices"
	"strings"

	"kud/inventory"
)

// distribution is one by its ID in /etc/os-release, and its major version.
type distribution struct{ id, major string }

// listed are the systems that a bundle lists packages for. Their relatives are checked like them.
var listed = []distribution{{"debian", "12"}, {"debian", "13"}, {"ubuntu", "24"}, {"rhel", "9"}, {"rocky", "9"}, {"fedora", "42"},
	{"opensuse-leap", "15"}}

// packages returns what kubespray's roles system_packages and helm install. It is empty for a system that kud has no list for.
func (m member) packages(d distribution) []string {
	names := []string{"bash-completion", "curl", "e2fsprogs", "ebtables", "iptables", "openssl", "rsync", "socat", "tar", "unzip",
		"xfsprogs"}
	add := func(when bool, more ...string) {
		if when {
			names = append(names, more...)
		}
	}
	kubelet, ping := m.runsKubelet(), m.must("ping_access_ip")
	helm := m.is(inventory.ControlPlane) && m.surely("helm_enabled")
	clock := "ntp"
	switch d.id {
	case "debian", "ubuntu":
		add(true, "apparmor", "apt-transport-https", "iproute2", "python3-apt")
		add(kubelet, "conntrack", "libseccomp2")
		add(kubelet && d.id == "debian" && (d.major == "11" || d.major == "12"), "gnupg")
		add(d == distribution{"debian", "12"}, "mergerfs")
		add(d.major != "13", "software-properties-common")
		add(ping, "iputils-ping")
		add(helm, "python3-yaml")
	case "rhel", "centos", "rocky", "almalinux", "ol", "fedora":
		add(true, "device-mapper-libs", "iproute", "libseccomp", "nss")
		add(kubelet, "conntrack", "container-selinux")
		add(d.id == "rhel" || d.id == "centos", "python3-libselinux")
		add(d.id == "fedora", "libselinux-python3", "python3-libdnf5")
		add(ping, "iputils")
		add(helm, "python3-pyyaml")
		clock = "chrony"
	case "opensuse-leap", "opensuse-tumbleweed", "sles":
		add(true, "apparmor-parser", "iproute2", "python3-cryptography")
		add(kubelet, "conntrack-tools", "device-mapper", "libseccomp2")
		add(ping, "iputils")
		add(helm, "python3-PyYAML")
	default:
		return nil
	}
	mode := m.setting("kube_proxy_mode", "ipvs")
	add(kubelet && mode == "ipvs", "ipvsadm")
	add(kubelet && mode != "ipvs" && known(mode), "ipset")
	add(kubelet && mode == "nftables", "nftables")
	clock = m.setting("ntp_package", clock)
	add(m.surely("ntp_enabled") && known(clock), clock)
	return slices.Sorted(slices.Values(names))
}

// surely reports whether a switch that is off by default is on.
func (m member) surely(name string) bool { return m.value(name) != nil && m.must(name) }

// Packages returns what kubespray would install on any of the hosts, by system, such as "debian 13".
func (c *Cluster) Packages() map[string][]string {
	lists := map[string][]string{}
	for _, d := range listed {
		var names []string
		for _, m := range c.members(nil) {
			if len(m.Roles) > 0 {
				names = append(names, m.packages(d)...)
			}
		}
		lists[d.id+" "+d.major] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	return lists
}

// packageQuestion names the packages of every system, since the host's is not known yet.
func (m member) packageQuestion() string {
	if !m.cluster.Offline {
		return ""
	}
	var names []string
	for _, d := range listed {
		names = append(names, m.packages(d)...)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

func (v *verdict) packages(m member) {
	major, _, _ := strings.Cut(m.text("os-version"), ".")
	missing := slices.DeleteFunc(m.packages(distribution{m.text("os"), major}),
		func(name string) bool { return !slices.Contains(m.values["no-package"], name) })
	if len(missing) > 0 && !m.Has("/run/ostree-booted") {
		v.add(m, likely, "os-packages", "kubespray would install packages, which the mirror does not hold: "+strings.Join(missing, " "),
			"Install them first. If the nodes have a package repository that works, give --skip-check os-packages.")
	}
}
