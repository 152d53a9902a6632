// Package files finds the faults that a cluster's files show: what kubespray
// would stop at, and what it would let through into a broken cluster. It does no I/O.
package files

import (
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
)

// Input is a cluster as kubespray will see it.
type Input struct {
	// Gates are those of cluster.yaml. Imposed has them too, without their lines.
	Gates     []config.Gate
	Release   kubespray.Release
	Inventory *inventory.Inventory
	Outline   ansible.Outline
	// These are the layers of hostvars.Layers, and hold values as encoding/json decodes them.
	Imposed, Extra, Fallback map[string]any
	// Evaluated is nil until Ansible has been asked.
	Evaluated hostvars.Evaluated
	// Lenient leaves as errors only the faults that would surely fail the run.
	Lenient bool
	// Addons are the addons' names. Their playbooks may read any variable.
	Addons []string
	// VaultOpen is set when Ansible is given a vault password.
	VaultOpen bool
}

// scope picks the hosts on which kubespray acts on what a rule reads. A host
// that only runs etcd does not see the variables of k8s_cluster.
type scope func(*host) bool

func everyHost(*host) bool           { return true }
func nodes(h *host) bool             { return h.is(inventory.ControlPlane) || h.is(inventory.Worker) }
func controlPlanes(h *host) bool     { return h.is(inventory.ControlPlane) }
func firstControlPlane(h *host) bool { return h.first && controlPlanes(h) }

var hostRules = []struct {
	check string
	scope scope
	apply func(*host)
}{
	{"host-name", everyHost, checkHostName},
	{"address", everyHost, checkAddresses},
	{"etcd-quorum", firstControlPlane, checkEtcdMembers},
	{"type", everyHost, checkTypes},
	{"stray-text", everyHost, checkStrayText},
	{"choice", nodes, checkChoices},
	{"choice", everyHost, checkEtcdType},
	{"conflict", everyHost, checkConflicts},
	{"network-range", nodes, checkRanges},
	{"range-overlap", nodes, checkOverlaps},
	{"range-size", nodes, checkRangeSizes},
	{"dns", nodes, checkDNS},
	{"api-endpoint", nodes, checkAPIEndpoint},
	{"calico", firstControlPlane, checkCalico},
	{"cilium", nodes, checkCilium},
	{"kube-vip", controlPlanes, checkKubeVIP},
	{"metallb", firstControlPlane, checkMetalLB},
	{"registry", firstControlPlane, checkRegistry},
	{"cloud", everyHost, checkCloudNames},
	{"cloud", firstControlPlane, checkCloudEffects},
	{"cloud-credentials", firstControlPlane, checkCredentials},
	{"kube-version", nodes, checkKubeChecksums},
	{"component-version", everyHost, checkComponentVersions},
	{"feature-gate", nodes, checkGates},
	{"node-labels", nodes, checkLabelsAndTaints},
	{"cgroup-driver", nodes, checkCgroupDrivers},
	{"proxy", everyHost, checkProxy},
}

// clusterRules compare hosts with each other.
var clusterRules = []struct {
	check string
	apply func(*cluster)
}{
	{"group-name", checkGroupNames},
	{"group-name", checkGroupsAsHosts},
	{"misspelt-host", checkMisspeltHosts},
	{"idle-host", checkIdleHosts},
	{"duplicate-address", checkDuplicateAddresses},
	{"duplicate-name", checkDuplicateNames},
	{"address-in-range", checkAddressesAgainstRanges},
	{"split-variable", checkSplitVariables},
	{"removed-variable", checkRemovedVariables},
	{"unread-variable", checkUnreadVariables},
	{"unread-variable", checkLoginNames},
	{"unread-file", checkUnreadFiles},
	{"vault", checkVault},
}

type cluster struct {
	Input
	facts  *kubespray.Facts
	layers hostvars.Layers
	hosts  []*host
	// nodes are the hosts that run a kubelet.
	nodes []*host
	// written holds each variable that the user sets, sorted by name.
	written []variable
	// templated holds the words in the user's own templates.
	templated map[string]bool
	// nearestGates spares a search for each host.
	nearestGates  map[string]string
	reportedNeeds map[string]bool

	// check names the rule at work.
	check  string
	faults faults
}

// Check returns all findings. A fault that many hosts share is one finding.
func Check(in Input) finding.Findings {
	c := &cluster{Input: in, facts: in.Release.Facts(), nearestGates: map[string]string{}, reportedNeeds: map[string]bool{}}
	c.layers = hostvars.Layers{Imposed: in.Imposed, Extra: in.Extra, Fallback: in.Fallback, Defaults: c.facts.Defaults}
	for i, member := range in.Inventory.Hosts {
		c.hosts = append(c.hosts, &host{cluster: c, Host: member, first: i == 0})
	}
	c.nodes = c.within(nodes)
	c.written, c.templated = c.writtenVariables(), c.namedInTemplates()

	var found finding.Findings
	for _, rule := range hostRules {
		c.check = rule.check
		hosts := c.within(rule.scope)
		for _, h := range hosts {
			rule.apply(h)
		}
		found = append(found, c.faults.drain(len(hosts))...)
	}
	for _, rule := range clusterRules {
		c.check = rule.check
		rule.apply(c)
		found = append(found, c.faults.drain(len(c.hosts))...)
	}
	return found
}

func (c *cluster) within(in scope) []*host {
	return slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return !in(h) })
}
