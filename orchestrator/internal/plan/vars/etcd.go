package vars

import (
	"cmp"
	"fmt"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/validate/nodes"
)

const (
	etcdDataDir = "etcd_data_dir"
	volumeCheck = "etcd-volume"
)

// EtcdHosts lists the hosts that run etcd. kubeadm runs it on the control plane.
func (set *Set) EtcdHosts() []string {
	if set.EtcdIsPod() {
		return set.in.Inventory.Names(inventory.ControlPlane)
	}
	return set.in.Inventory.Names(inventory.Etcd)
}

// EtcdIsPod reports whether the kubelet starts etcd.
func (set *Set) EtcdIsPod() bool {
	etcdType, _ := hostvars.Literal(set.Effective("etcd_deployment_type"))
	return etcdType == "kubeadm"
}

// askedVolumes returns each etcd host's disk. cluster.yaml beats Terraform, and a host's own disk that of all.
func askedVolumes(in *input.Input, set *Set, found *finding.Findings) map[string]config.Volume {
	hosts, asked := set.EtcdHosts(), map[string]config.Volume{}
	for _, host := range in.Config.File.Hosts {
		if host.EtcdVolumeID != "" && slices.Contains(hosts, host.Name) {
			asked[host.Name] = config.Volume{Host: host.Name, ID: host.EtcdVolumeID}
		}
	}
	for _, volume := range in.Config.Volumes {
		switch {
		case volume.Host == "":
			for _, host := range hosts {
				asked[host] = volume
			}
		case slices.Contains(hosts, volume.Host):
			asked[volume.Host] = volume
		default:
			refuseVolume(found, volume, fmt.Sprintf("etcd.volume.hosts names %s, which runs no etcd", volume.Host),
				"The etcd hosts are "+finding.List(hosts)+".")
		}
	}
	return asked
}

func refuseVolume(found *finding.Findings, volume config.Volume, message, hint string) {
	problem := finding.Finding{Check: volumeCheck, Severity: finding.Error, Final: true, File: volume.File, Line: volume.Line,
		Message: message, Hint: hint}
	if !slices.Contains(*found, problem) {
		*found = append(*found, problem)
	}
}

// ChooseVolumes returns etcd's disks by host, and moves its data onto them.
func ChooseVolumes(in *input.Input, set *Set, found *finding.Findings) map[string]nodes.Volume {
	asked, hosts := askedVolumes(in, set, found), set.EtcdHosts()
	if len(asked) == 0 {
		return nil
	}
	volumes, owners := map[string]nodes.Volume{}, map[string]string{}
	for _, host := range hosts {
		wish, has := asked[host]
		if !has {
			continue
		}
		volume, err := nodes.FindVolume(wish.Device, wish.ID, cmp.Or(in.Config.Cloud.Name, in.Config.Terraform.Provider))
		if err != nil {
			refuseVolume(found, wish, err.Error(), "Set cloud.name, or give the disk's path as device.")
		} else if other := owners[wish.ID]; other != "" && volume.Unique {
			refuseVolume(found, wish, fmt.Sprintf("the volume %s is given to both %s and %s", wish.ID, other, host),
				"Give each its own under etcd.volume.hosts.")
		}
		volumes[host], owners[wish.ID] = volume, cmp.Or(owners[wish.ID], host)
	}
	setEtcdDataDir(in, set, found, hosts, volumes)
	return volumes
}

func setEtcdDataDir(in *input.Input, set *Set, found *finding.Findings, hosts []string, volumes map[string]nodes.Volume) {
	const why = "etcd has a volume, and a folder on it, so that lost+found is not in its way"
	if own, given := in.Extra[etcdDataDir]; given && !sameText(own, nodes.VolumeData) {
		found.Refuse(volumeCheck, fmt.Sprintf("%s (%s) would keep etcd off its volume", etcdDataDir, set.SourceOfExtra(etcdDataDir)),
			"Remove it: kud sets it.")
		found.About(etcdDataDir)
	}
	if len(volumes) == len(hosts) {
		set.impose(etcdDataDir, nodes.VolumeData, fromKud, why)
		return
	}
	if set.EtcdIsPod() {
		found.Refuse(volumeCheck, "only some etcd hosts have a volume, and kubeadm gives all the same folder",
			"Give each of "+finding.List(hosts)+" one.")
	}
	byHost := set.OwnByHost(etcdDataDir)
	for host := range volumes {
		byHost[host] = nodes.VolumeData
	}
	set.perHost[etcdDataDir] = byHost
	set.Put(Variable{
		Name: etcdDataDir, Source: fromKud, Why: why, Inherited: byHost,
		Value: hostvars.Template("{{ kud_own_etcd_data_dir[inventory_hostname] | default('/var/lib/etcd') }}"),
	})
}

func sameText(value any, text string) bool {
	own, ok := hostvars.Literal(value)
	return ok && own == text
}
