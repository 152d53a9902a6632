// Package files finds the faults that a cluster's files show: what kubespray
// would stop at, and what it would let through into a broken cluster. It does no I/O.
package files

import (
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files/gates"
	"kud/orchestrator/internal/validate/files/members"
	"kud/orchestrator/internal/validate/files/network"
	"kud/orchestrator/internal/validate/files/rule"
	"kud/orchestrator/internal/validate/files/unread"
)

var hostRules = []struct {
	check string
	scope rule.Scope
	apply func(*rule.Host)
}{
	{"host-name", rule.EveryHost, members.CheckHostName},
	{"address", rule.EveryHost, network.CheckAddresses},
	{"etcd-quorum", rule.FirstControlPlane, members.CheckEtcdMembers},
	{"type", rule.EveryHost, checkTypes},
	{"stray-text", rule.EveryHost, checkStrayText},
	{"choice", rule.Nodes, checkChoices},
	{"choice", rule.EveryHost, checkEtcdChoices},
	{"choice", rule.ControlPlanes, checkAdmissionNames},
	{"choice", rule.ControlPlanes, checkAddressTypes},
	{"choice", rule.Nodes, checkCipherSuites},
	{"format", rule.Nodes, checkFormats},
	{"conflict", rule.EveryHost, checkConflicts},
	{"conflict", rule.Nodes, checkDurationOrder},
	{"api-server", rule.ControlPlanes, checkAdmissionSettings},
	{"api-server", rule.ControlPlanes, checkAnonymousAuth},
	{"api-server", rule.ControlPlanes, checkAuthentication},
	{"api-server", rule.ControlPlanes, checkAuthorization},
	{"kubelet", rule.Nodes, checkNodeAllocatable},
	{"kubelet", rule.Nodes, checkKubeletSettings},
	{"kubelet", rule.FirstControlPlane, checkServingCertificates},
	{"containerd", rule.OnRuntime("containerd"), checkDefaultRuntime},
	{"containerd", rule.OnRuntime("containerd"), checkContainerdMajor},
	{"network-range", rule.Nodes, network.CheckRanges},
	{"range-overlap", rule.Nodes, network.CheckOverlaps},
	{"range-size", rule.Nodes, network.CheckRangeSizes},
	{"dns", rule.Nodes, network.CheckDNS},
	{"api-endpoint", rule.Nodes, network.CheckAPIEndpoint},
	{"calico", rule.FirstControlPlane, network.CheckCalico},
	{"cilium", rule.Nodes, network.CheckCilium},
	{"kube-proxy", rule.FirstControlPlane, network.CheckServiceProxy},
	{"kube-vip", rule.ControlPlanes, network.CheckKubeVIP},
	{"metallb", rule.FirstControlPlane, network.CheckMetalLB},
	{"registry", rule.FirstControlPlane, checkRegistry},
	{"cloud", rule.EveryHost, checkCloudNames},
	{"cloud", rule.FirstControlPlane, checkCloudEffects},
	{"cloud-credentials", rule.FirstControlPlane, checkCredentials},
	{"kube-version", rule.Nodes, checkKubeChecksums},
	{"component-version", rule.EveryHost, checkComponentVersions},
	{"feature-gate", rule.Nodes, gates.Check},
	{"node-labels", rule.Nodes, checkLabelsAndTaints},
	{"cgroup-driver", rule.Nodes, checkCgroupDrivers},
	{"proxy", rule.EveryHost, network.CheckProxy},
}

// clusterRules compare hosts with each other.
var clusterRules = []struct {
	check string
	apply func(*rule.Cluster)
}{
	{"group-name", members.CheckGroupNames},
	{"group-name", members.CheckGroupsAsHosts},
	{"misspelt-host", members.CheckMisspeltHosts},
	{"idle-host", members.CheckIdleHosts},
	{"duplicate-address", network.CheckDuplicateAddresses},
	{"duplicate-name", members.CheckDuplicateNames},
	{"address-in-range", network.CheckAddressesAgainstRanges},
	{"split-variable", checkSplitVariables},
	{"removed-variable", unread.CheckRemovedVariables},
	{"unread-variable", unread.CheckVariables},
	{"unread-variable", unread.CheckLoginNames},
	{"unused-setting", unread.CheckUnused},
	{"unread-file", unread.CheckFiles},
	{"vault", checkVault},
}

// Input is a cluster as kubespray will see it.
type Input = rule.Input

// Check returns all findings. A fault that many hosts share is one finding.
func Check(in Input) (found finding.Findings) {
	c := rule.NewCluster(in)
	for _, r := range hostRules {
		c.Check = r.check
		hosts := c.Within(r.scope)
		for _, h := range hosts {
			r.apply(h)
		}
		found = append(found, c.Faults.Drain(len(hosts))...)
	}
	for _, r := range clusterRules {
		c.Check = r.check
		r.apply(c)
		found = append(found, c.Faults.Drain(len(c.Hosts))...)
	}
	return found
}
