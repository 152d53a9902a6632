package plan

import (
	"cmp"
	"fmt"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/nodes"
)

const etcdDataDir = "etcd_data_dir"

// etcdHosts lists the hosts that run etcd. kubeadm runs it on the control plane.
func (p *planner) etcdHosts() []string {
	if p.etcdIsPod() {
		return p.Inventory.Names(inventory.ControlPlane)
	}
	return p.Inventory.Names(inventory.Etcd)
}

func (p *planner) etcdIsPod() bool {
	etcdType, _ := literal(p.effective("etcd_deployment_type"))
	return etcdType == "kubeadm"
}

// askedVolumes returns each etcd host's disk. cluster.yaml beats Terraform, and a host's own disk that of all.
func (p *planner) askedVolumes() map[string]config.Volume {
	hosts, asked := p.etcdHosts(), map[string]config.Volume{}
	for _, host := range p.Config.File.Hosts {
		if host.EtcdVolumeID != "" && slices.Contains(hosts, host.Name) {
			asked[host.Name] = config.Volume{Host: host.Name, ID: host.EtcdVolumeID}
		}
	}
	for _, volume := range p.Config.Volumes {
		switch {
		case volume.Host == "":
			for _, host := range hosts {
				asked[host] = volume
			}
		case slices.Contains(hosts, volume.Host):
			asked[volume.Host] = volume
		default:
			p.refuseVolume(volume, fmt.Sprintf("etcd.volume.hosts names %s, which runs no etcd", volume.Host), "The etcd hosts are "+finding.List(hosts)+".")
		}
	}
	return asked
}

func (p *planner) refuseVolume(volume config.Volume, message, hint string) {
	problem := finding.Finding{Check: EtcdVolume, Severity: finding.Error, Final: true, File: volume.File, Line: volume.Line, Message: message, Hint: hint}
	if !slices.Contains(*p.found, problem) {
		*p.found = append(*p.found, problem)
	}
}

func (p *planner) chooseVolumes() {
	asked, hosts := p.askedVolumes(), p.etcdHosts()
	if len(asked) == 0 {
		return
	}
	p.plan.Volumes, p.plan.EtcdIsPod = map[string]nodes.Volume{}, p.etcdIsPod()
	owners := map[string]string{}
	for _, host := range hosts {
		wish, has := asked[host]
		if !has {
			continue
		}
		volume, err := nodes.FindVolume(wish.Device, wish.ID, cmp.Or(p.Config.Cloud.Name, p.Config.Terraform.Provider))
		if err != nil {
			p.refuseVolume(wish, err.Error(), "Set cloud.name, or give the disk's path as device.")
		} else if other := owners[wish.ID]; other != "" && volume.Unique {
			p.refuseVolume(wish, fmt.Sprintf("the volume %s is given to both %s and %s", wish.ID, other, host), "Give each its own under etcd.volume.hosts.")
		}
		p.plan.Volumes[host], owners[wish.ID] = volume, cmp.Or(owners[wish.ID], host)
	}
	p.setEtcdDataDir(hosts)
}

func (p *planner) setEtcdDataDir(hosts []string) {
	const why = "etcd has a volume, and a folder on it, so that lost+found is not in its way"
	if own, given := p.Extra[etcdDataDir]; given && !sameText(own, nodes.VolumeData) {
		p.found.Refuse(EtcdVolume, fmt.Sprintf("%s (%s) would keep etcd off its volume", etcdDataDir, p.sourceOfExtra(etcdDataDir)), "Remove it: kud sets it.")
		p.lastFindingIsAbout(etcdDataDir)
	}
	if len(p.plan.Volumes) == len(hosts) {
		p.impose(etcdDataDir, nodes.VolumeData, fromKud, why)
		return
	}
	if p.etcdIsPod() {
		p.found.Refuse(EtcdVolume, "only some etcd hosts have a volume, and kubeadm gives all the same folder", "Give each of "+finding.List(hosts)+" one.")
	}
	byHost := p.ownByHost(etcdDataDir)
	for host := range p.plan.Volumes {
		byHost[host] = nodes.VolumeData
	}
	p.set(Variable{
		Name: etcdDataDir, Source: fromKud, Why: why, Inherited: byHost, perHost: true,
		Value: template("{{ kud_own_etcd_data_dir[inventory_hostname] | default('/var/lib/etcd') }}"),
	})
}

func sameText(value any, text string) bool {
	own, ok := literal(value)
	return ok && own == text
}

func (p *planner) listVolumeStep() {
	if len(p.plan.Volumes) > 0 {
		p.add(Step{Name: EtcdVolume, Log: kubernetesLog, Description: "format etcd's disks if they are blank, and mount them at " + nodes.VolumeMount})
	}
}
