package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kud/inventory"
)

// Where etcd's volume is mounted, and its data on it. playbooks/files/volume.sh has the same.
const (
	VolumeMount = "/var/lib/etcddisk"
	VolumeData  = VolumeMount + "/etcd"
)

// UnmarkedData names the check on a disk that has no signature, but is not all zeros at its start.
const UnmarkedData = "etcd-volume-blank"

// Volume is a disk for etcd.
type Volume struct {
	// Name is the path or the id, as the user gave it.
	Name string
	// Places are the paths that the disk may have, or "serial:" and that of an NVMe disk.
	Places []string
	// Unique is set when the id names one disk in the cloud, and not a slot of each machine.
	Unique bool
	// Noisy is set when a new disk may read as random bytes, as an encrypted EBS volume does.
	Noisy bool
}

// FindVolume says where a host has a disk that is given by its path, or by its id in a cloud.
func FindVolume(device, id, cloud string) (Volume, error) {
	const byID, longestVirtioSerial = "/dev/disk/by-id/", 20
	volume := Volume{Name: cmp.Or(device, id), Unique: device == ""}
	if cloud == "" && strings.HasPrefix(id, "vol-") {
		cloud = "aws"
	}
	switch {
	case device != "":
		volume.Places = []string{device}
	case cloud == "aws":
		serial := strings.Replace(id, "-", "", 1)
		volume.Places, volume.Noisy = []string{byID + "nvme-Amazon_Elastic_Block_Store_" + serial, "serial:" + serial}, true
	case cloud == "azure":
		volume.Places, volume.Unique = []string{"/dev/disk/azure/scsi1/lun" + id, "/dev/disk/azure/data/by-lun/" + id}, false
	case cloud == "gce":
		volume.Places, volume.Unique = []string{byID + "google-" + id}, false
	case cloud == "openstack":
		for _, serial := range slices.Compact([]string{id, id[:min(len(id), longestVirtioSerial)]}) {
			volume.Places = append(volume.Places, byID+"virtio-"+serial, byID+"scsi-0QEMU_QEMU_HARDDISK_"+serial)
		}
	case cloud == "hetzner":
		volume.Places = []string{byID + "scsi-0HC_Volume_" + id}
	case cloud == "digitalocean":
		volume.Places = []string{byID + "scsi-0DO_Volume_" + id}
	default:
		return volume, fmt.Errorf("kud finds the volume %s by its id only on aws, azure, gce, openstack, hetzner and "+
			"digitalocean, and the cloud is %s",
			id, cmp.Or(cloud, "not named"))
	}
	return volume, nil
}

// VolumeInPlace reports whether etcd's volume is mounted, and etcd is tied to it.
func (f *Facts) VolumeInPlace() bool { return f.text("volume") == "mounted" && f.Has("volume-guard") }

func (v *verdict) volume(m member) {
	const name = "etcd-volume"
	volume, has := m.cluster.Volumes[m.Name]
	if !has {
		return
	}
	state, detail, _ := strings.Cut(m.text("volume"), " ")
	switch {
	case state == "missing":
		v.add(m, ruinous, name, fmt.Sprintf("there is no disk %s", volume.Name),
			"Attach it, or correct etcd.volume. `ls -l /dev/disk/by-id` lists the disks.")
	case state == "taken":
		v.add(m, ruinous, name, fmt.Sprintf("the disk %s %s", volume.Name, detail),
			"kud formats only a blank disk. Name another, or free this one yourself and clear it with `wipefs -a` and `blkdiscard -z`.")
	case (state == "blank" || state == "unmarked") && m.text("etcd-dir") == VolumeData:
		v.add(m, ruinous, name, fmt.Sprintf("the disk %s is empty, and etcd has its data on another", volume.Name),
			"Attach the disk that it had.")
	case state == "unmarked" && !volume.Noisy:
		v.add(m, sure, UnmarkedData, fmt.Sprintf("the disk %s has no file system that kud knows, but its first MiB is not empty",
			volume.Name),
			"If it holds nothing of worth, give --skip-check "+UnmarkedData+".")
	case m.Has("volume-data") && !m.HasEtcd():
		v.add(m, sure, "etcd-data", fmt.Sprintf("the disk %s holds the data of an earlier etcd", volume.Name),
			"Mount it and move etcd/member away. To start etcd on that data, give --skip-check etcd-data.")
	}
}

// etcdFolder exists because kubespray restarts etcd on whatever folder it is given, and an empty one is an empty cluster.
func (v *verdict) etcdFolder(m member) {
	has, wanted := strings.TrimRight(m.text("etcd-dir"), "/"), strings.TrimRight(m.etcdData(), "/")
	runsEtcd := m.is(inventory.Etcd) || (m.is(inventory.ControlPlane) && m.Has(etcdPod))
	if has == "" || !runsEtcd || !known(wanted) || has == wanted {
		return
	}
	hint := fmt.Sprintf("Set etcd_data_dir to %s.", has)
	if has == VolumeData {
		hint = "Put etcd.volume back into cluster.yaml, and give that file."
	} else if wanted == VolumeData {
		hint = "kud does not move the data of a running etcd. Leave etcd.volume out for this host, or replace the host by one " +
			"that has the volume from the start."
	}
	v.add(m, ruinous, "etcd-folder", fmt.Sprintf("etcd has its data in %s, and would start again on %s", has, wanted), hint)
}

// JudgeSync describes the times, in seconds, that writes took to reach a disk.
func JudgeSync(seconds []string) (text string, slow bool) {
	const limit = 10.0 // etcd's own advice, in ms
	var times []float64
	for _, sample := range seconds {
		if time, err := strconv.ParseFloat(sample, 64); err == nil {
			times = append(times, time*1000)
		}
	}
	if len(times) == 0 {
		return "", false
	}
	slices.Sort(times)
	p99 := times[(len(times)*99-1)/100]
	return fmt.Sprintf("99%% of %d writes to etcd's volume were synced within %.1f ms, and etcd wants %.0f", len(times), p99, limit),
		p99 > limit
}
