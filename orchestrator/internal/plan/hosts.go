package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
)

var roleGroups = []string{"kube_control_plane", "kube_node", "etcd", "kube-master", "kube-node"}

func (p *planner) checkHosts() {
	path := strings.Join(p.Config.Inventories(), ", ")
	for _, group := range slices.Sorted(maps.Keys(p.Inventory.Groups)) {
		if lower := strings.ToLower(group); lower != group && slices.Contains(roleGroups, lower) {
			p.found.Add(finding.Error, "group-name", fmt.Sprintf("%s: kubespray would not see the hosts of the group %s", path, group),
				fmt.Sprintf("Ansible tells upper from lower case: write %s.", lower))
			if len(p.Config.EarlierInventories) > 0 { // path does not say in which of them
				p.lastFindingIsAbout(finding.GroupPrefix + group)
			}
		}
	}
	if len(p.Inventory.Names(inventory.ControlPlane)) == 0 {
		p.found.Refuse("control-plane", path+": no host is in the group kube_control_plane (or kube-master)", "Put at least one host there.")
		return
	}
	if len(p.Inventory.Names(inventory.Worker)) == 0 {
		p.found.Add(finding.Warning, "workers", path+": no host is in the group kube_node (or kube-node)",
			"Only pods that tolerate the control plane's taint will run.")
	}
}

// describeCluster tells the steps after kubespray what to expect.
func (p *planner) describeCluster() {
	mode, _ := literal(p.effective("dns_mode"))
	p.plan.NoClusterDNS = mode == "none" || mode == "manual"
	p.plan.ProxyMode = p.proxyMode()
	p.plan.NodesRenamed = p.effective("kube_override_hostname") != nil
	p.plan.HelmOnNodes, _ = truth(p.effective("helm_enabled"))
	registry, ok := literal(p.effective("docker_image_repo"))
	if !ok {
		registry = "docker.io"
	}
	p.plan.TestImage = cmp.Or(p.Config.Tests.Image, registry+"/library/busybox:1.37.0")
	if !p.isForeign() {
		p.reviewTerraform()
	}
}
