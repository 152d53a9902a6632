// Package rule holds what the rules on files share: a cluster as kubespray will see it, and the way to report a fault.
package rule

import (
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ansible/hostvars"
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

// Cluster is what the rules read, and where they report.
type Cluster struct {
	Input
	Facts  *kubespray.Facts
	layers hostvars.Layers
	Hosts  []*Host
	// Nodes are the hosts that run a kubelet.
	Nodes []*Host
	// Written holds each variable that the user sets, sorted by name.
	Written []Variable
	// Templated holds the words in the user's own templates.
	Templated map[string]bool
	// Memo holds what a rule has worked out for one host, and need not for the next.
	Memo map[string]string

	// Check names the rule at work.
	Check  string
	Faults Faults
}

// NewCluster prepares the input for the rules.
func NewCluster(in Input) *Cluster {
	c := &Cluster{Input: in, Facts: in.Release.Facts(), Memo: map[string]string{}}
	c.layers = hostvars.Layers{Imposed: in.Imposed, Extra: in.Extra, Fallback: in.Fallback, Defaults: c.Facts.Defaults}
	for i, member := range in.Inventory.Hosts {
		c.Hosts = append(c.Hosts, &Host{Cluster: c, Host: member, First: i == 0})
	}
	c.Nodes = c.Within(Nodes)
	c.Written, c.Templated = c.writtenVariables(), c.namedInTemplates()
	return c
}

// Within returns the hosts in a scope.
func (c *Cluster) Within(in Scope) []*Host {
	return slices.DeleteFunc(slices.Clone(c.Hosts), func(h *Host) bool { return !in(h) })
}
