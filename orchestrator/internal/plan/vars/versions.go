package vars

import (
	"regexp"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// componentVersions had a leading "v" before kubespray v2.28, and must not now.
var componentVersions = []string{
	"argocd_version", "calico_version", "cert_manager_version", "cilium_version", "cni_version", "coredns_version",
	"crictl_version", "crio_version", "etcd_version", "flannel_cni_version", "flannel_version", "helm_version",
	"kube_ovn_version", "kube_router_version", "kube_vip_version", "metallb_version", "metrics_server_version",
	"multus_version", "runc_version",
}

var prefixedVersion = regexp.MustCompile(`^v\d`)

// BareVersions is why kud passes a version in its own spelling.
const BareVersions = `kubespray wants versions without the "v"`

// SetComponentVersions takes the "v" off the versions that the user gives.
func SetComponentVersions(set *Set) {
	for _, name := range componentVersions {
		value, source := set.Own(name)
		if version, _ := hostvars.Literal(value); prefixedVersion.MatchString(version) {
			set.impose(name, version[1:], source, BareVersions)
		}
	}
}
