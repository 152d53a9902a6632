package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The script has only these programs on its PATH, so it sees no disk but the test's files.
func TestVagrantNodeFormatsOnlyBlankDisksOnce(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	node := t.TempDir()
	link := func(target, path string) {
		require.NoError(t, os.MkdirAll(filepath.Join(node, filepath.Dir(path)), 0o755))
		require.NoError(t, os.Symlink(target, filepath.Join(node, path)))
	}
	for _, path := range []string{"real/blkid", "real/grep", "real/stat", "real/tee", "bin/cut", "bin/mkdir", "bin/mkfs.ext4"} {
		program, err := exec.LookPath(filepath.Base(path))
		if err != nil {
			t.Skip(err)
		}
		link(program, path)
	}
	for _, name := range []string{"getent", "lsblk", "blkid", "grep", "tee", "mountpoint", "mount"} {
		link(absolute(t, "../standin/vagrant/system.sh"), "bin/"+name)
	}
	for name, size := range map[string]int64{"a-used": 1 << 30, "b-larger": 2 << 30, "c": 1 << 30, "d": 1 << 30} {
		require.NoError(t, os.Truncate(write(t, filepath.Join(node, "disks", name), ""), size))
	}
	require.NoError(t, exec.Command("mkfs.ext4", "-q", filepath.Join(node, "disks", "a-used")).Run())
	keys := write(t, filepath.Join(node, "home", ".ssh", "authorized_keys"), "ssh-rsa OLD vagrant")
	fstab, mounts := write(t, filepath.Join(node, "fstab"), ""), write(t, filepath.Join(node, "mounts"), "")
	run := func(volumes ...string) (string, error) {
		cmd := exec.Command("../../examples/vagrant/node.sh", append([]string{"ssh-ed25519 NEW kud"}, volumes...)...)
		cmd.Env = []string{"PATH=" + filepath.Join(node, "bin"), "NODE=" + node, "REAL=" + filepath.Join(node, "real")}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	for range 2 {
		output, err := run("sdb", "1", node+"/one", "sdc", "1", node+"/two")
		require.NoError(t, err, output)
		require.Equal(t, "ssh-rsa OLD vagrant\nssh-ed25519 NEW kud\n", read(t, keys))
		require.Equal(t, "c /one\nd /two\n", strings.ReplaceAll(read(t, mounts), node, ""))
		require.Equal(t, "LABEL=kud-sdb /one ext4 noatime 0 2\nLABEL=kud-sdc /two ext4 noatime 0 2\n", strings.ReplaceAll(read(t, fstab), node, ""))
	}
	output, err := run("sdd", "1", node+"/three")
	require.Error(t, err)
	require.Contains(t, output, "The volume sdd has no blank disk of 1 GiB")
}
