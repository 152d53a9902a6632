//go:build lab

package e2e

import (
	"crypto/sha256"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

// describe writes the job's cluster.yaml, and returns its path.
func (j *job) describe(settings string) string {
	return j.write(j.path("cluster.yaml"), "apiVersion: kud/v1\nkind: Cluster\nname: lab\n"+settings+"\n")
}

func digest(t *testing.T, disk lab.Disk) [sha256.Size]byte {
	content, err := os.ReadFile(disk.File)
	require.NoError(t, err)
	return sha256.Sum256(content)
}

// testDisks needs nodes that hold no cluster, and leaves them as they were.
func testDisks(t *testing.T, s *site) {
	j := s.newJob(t, "KUD_KATA=false")
	disk, err := s.AttachDisk(t.Context(), "node1", "spare", 32<<20)
	require.NoError(t, err)
	on := func(script string) string {
		return s.on(t, "node1", "disk="+disk.Device+"; sys=/sys/class/block/${disk##*/}; "+script+"; sync $disk")
	}
	const blank = "dd if=/dev/zero of=$disk bs=1M count=32 status=none"
	only := []string{"apply", "--only", "etcd-volume", "-f", j.describe("inventory: hosts.ini\netcd: {volume: {device: " + disk.Device + "}}")}

	for _, c := range []struct{ said, cause, mend string }{
		{"holds ext4", "mkfs.ext4 -q $disk", blank},
		{"has a dos partition table", `printf '\0\0\2\0\203\0\0\0\0\10\0\0\0\10\0\0' | dd of=$disk bs=1 seek=446; printf '\125\252' | dd of=$disk bs=1 seek=510`, blank},
		{"is mounted at /mnt", "mkfs.ext4 -q -L kud-etcd $disk; mount -o ro $disk /mnt", "umount /mnt; " + blank},
		// The kernel may have no device mapper, so a folder stands in for its entry. The claim after it is real.
		{"is held by dm-0", "mount -t tmpfs tmpfs $sys/holders; touch $sys/holders/dm-0", "umount $sys/holders"},
		{"in use", `systemd-run --unit holder python3 -c "import os, time; os.open('$disk', os.O_EXCL); time.sleep(999)"; sleep 1`, "systemctl stop holder"},
		{"its first MiB is not empty", "echo somebody | dd of=$disk bs=1 seek=9000", blank},
		{"there is no disk", "mv $disk /dev/away; disk=/dev/away", "mv /dev/away $disk"},
	} {
		on(c.cause)
		before := digest(t, disk)
		j.kud(2, append(only, "--skip-check", "etcd-volume")...).requireSaid("node1: ", c.said)
		require.Equal(t, before, digest(t, disk), c.said)
		on(c.mend)
	}

	// The lab has no NVMe disk, so a folder stands in for the kernel's list of them.
	on("mount -t tmpfs tmpfs /sys/block; mkdir -p /sys/block/${disk##*/}/device; echo 'vol0abc   ' >/sys/block/${disk##*/}/device/serial")
	j.describe("inventory: hosts.ini\netcd: {volume: {id: vol-0abc}}")
	j.kud(0, only...).requireSaid("node1: formatted "+disk.Device, "99% of 100 writes")
	uuid := on("touch /var/lib/etcddisk/etcd/kept; umount /var/lib/etcddisk; blkid -p -o value -s UUID $disk")
	require.NotContains(t, j.kud(0, only...).stdout.String(), "formatted")
	require.Contains(t, on("ls /var/lib/etcddisk/etcd/kept; systemctl cat var-lib-etcddisk.mount"), "What=/dev/disk/by-uuid/"+uuid)
	on("mkdir /var/lib/etcddisk/etcd/member; umount /var/lib/etcddisk")
	j.kud(2, only...).requireSaid("holds the data of an earlier etcd")
	on("umount /sys/block; systemctl disable var-lib-etcddisk.mount lab-link-disks; systemctl stop lab-link-disks; " +
		"rm -r /etc/systemd/system/etcd.service.d /etc/systemd/system/var-lib-etcddisk.mount; systemctl daemon-reload")
}

func TestDisks(t *testing.T) { testDisks(t, boot(t, standIn(t), lab.Options{Nodes: 1})) }
