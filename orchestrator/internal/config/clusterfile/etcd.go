package clusterfile

import (
	"fmt"
	"regexp"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
)

type etcd struct {
	Volume etcdVolume `json:"volume,omitempty" jsonschema_description:"A disk for etcd alone. It is formatted only when it is blank."`
}

type disk struct {
	Device string `json:"device,omitempty" jsonschema_description:"The disk's path on the host, best under /dev/disk/by-id."`
	ID     string `json:"id,omitempty" jsonschema_description:"The cloud's id of the disk, in place of device."`
}

type etcdVolume struct {
	disk
	Hosts []hostVolume `json:"hosts,omitempty" jsonschema_description:"The hosts that have another disk than the rest."`
}

type hostVolume struct {
	Name string `json:"name" jsonschema_description:"The etcd host's name."`
	disk
}

var volumeID = regexp.MustCompile(`^[\w.-]{1,128}$`)

func (r *reader) listVolumes(doc etcdVolume) (volumes []config.Volume) {
	const key = "etcd.volume"
	if doc.disk != (disk{}) || (r.Lines[key] > 0 && len(doc.Hosts) == 0) {
		volumes = append(volumes, r.volume(key, "", doc.disk))
	}
	lines := map[string]int{}
	for i, host := range doc.Hosts {
		item := strictyaml.Indexed(key+".hosts", i)
		if first := lines[host.Name]; first > 0 {
			r.RejectKey(item, fmt.Sprintf("has %s twice, first in line %d", host.Name, first), "Give each host one disk.")
		}
		lines[host.Name] = r.Lines[item]
		volumes = append(volumes, r.volume(item, host.Name, host.disk))
	}
	return volumes
}

func (r *reader) volume(key, host string, d disk) config.Volume {
	r.RejectTogether(key+".device", key+".id")
	switch {
	case d == disk{}:
		r.RejectKey(key, "names no disk", "Give device or id.")
	case d.Device != "" && !strings.HasPrefix(d.Device, "/dev/"):
		r.RejectKey(key+".device", "is no path under /dev", "Write one such as /dev/disk/by-id/NAME. A cloud's volume id goes under id.")
	case d.ID != "" && !volumeID.MatchString(d.ID):
		r.RejectKey(key+".id", "is no id of a volume",
			"Write it as the cloud shows it, such as vol-0123456789abcdef0. A path goes under device.")
	}
	return config.Volume{Host: host, Device: d.Device, ID: d.ID, File: r.Path, Line: r.Lines[key]}
}
