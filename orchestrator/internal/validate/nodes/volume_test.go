package nodes

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhereEachCloudPutsAVolume(t *testing.T) {
	for _, c := range [][3]string{
		{"", "vol-0abc", "serial:vol0abc"},
		{"aws", "vol-0abc", "/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol0abc"},
		{"azure", "3", "/dev/disk/azure/scsi1/lun3"},
		{"gce", "etcd", "/dev/disk/by-id/google-etcd"},
		{"openstack", "01234567-89ab-cdef-0123-456789abcdef", "/dev/disk/by-id/virtio-01234567-89ab-cdef-0"},
		{"hetzner", "42", "/dev/disk/by-id/scsi-0HC_Volume_42"},
		{"digitalocean", "etcd-1", "/dev/disk/by-id/scsi-0DO_Volume_etcd-1"},
	} {
		volume, err := FindVolume("", c[1], c[0])
		require.NoError(t, err)
		require.Contains(t, volume.Places, c[2])
	}
	_, err := FindVolume("", "42", "vsphere")
	require.ErrorContains(t, err, "the cloud is vsphere")
}

func TestEtcdNeverStartsOnAnEmptyFolder(t *testing.T) {
	const living = "has=/etc/etcd.env"
	for name, c := range map[string]struct {
		volume bool
		facts  []string
		want   string
	}{
		"a blank disk":                  {true, []string{"volume=blank"}, ""},
		"kud's own disk":                {true, []string{"volume=ours"}, ""},
		"one with an earlier cluster":   {true, []string{"volume=ours", "has=volume-data"}, "error etcd-data: db"},
		"one with this cluster":         {true, []string{"volume=mounted", "has=volume-data", living, "etcd-dir=" + VolumeData}, ""},
		"a volume for a living etcd":    {true, []string{"volume=blank", living, "etcd-dir=/var/lib/etcd"}, "error etcd-folder: db"},
		"a new disk in the old's place": {true, []string{"volume=blank", living, "etcd-dir=" + VolumeData}, "error etcd-volume: db"},
		"a volume that is left out":     {false, []string{living, "etcd-dir=" + VolumeData}, "error etcd-folder: db"},
		"the usual folder":              {false, []string{living, "etcd-dir=/var/lib/etcd/"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := trio(nil)
			if c.volume {
				cluster = trio(vars{"etcd_data_dir": VolumeData})
				cluster.Volumes = map[string]Volume{"db": {Name: "/dev/sdb"}}
			}
			found := cluster.Judge(changes{"db": c.facts}.answers(cluster))
			found.Waive([]string{"etcd-volume", "etcd-folder"})
			requireFindings(t, found, slices.DeleteFunc([]string{c.want}, func(want string) bool { return want == "" })...)
		})
	}
}

func TestASlowDiskIsNamedWithItsFigure(t *testing.T) {
	samples := append(slices.Repeat([]string{"2.5e-03"}, 99), "0.5")
	text, slow := JudgeSync(samples)
	require.False(t, slow, "one slow write in a hundred is allowed")
	require.Contains(t, text, "2.5 ms")
	samples[0] = "0.0314"
	text, slow = JudgeSync(samples)
	require.True(t, slow)
	require.Contains(t, text, "31.4 ms")
}
