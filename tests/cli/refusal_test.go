package cli_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

func TestInstallerUsageErrors(t *testing.T) {
	folder := newRoot(t)
	absent := filepath.Join(filepath.Dir(folder), "absent")
	const noPlugins = "Error: cluster argument should have plugins;                 Refer the usage"
	for _, c := range []struct {
		args []string
		said string
	}{
		{nil, "Error: No arguments supplied"},
		{[]string{""}, "Error: Null argument passed"},
		{[]string{"--clutser"}, "Error: Refer the installer usage"},
		{[]string{"--cluster"}, "Error: Cluster name is null"},
		{[]string{"--cluster", ""}, "Error: Cluster name is null"},
		{[]string{"--cluster", "absent"}, absent + "\nError: cluster_path " + absent + " doesn't exit"},
		{[]string{"--cluster", "edge", "--plugins"}, folder + "\nError: plugins arguments is null; Refer the usage"},
		{[]string{"--cluster", "edge", "--plugins", ""}, folder + "\nError: plugins arguments is null; Refer the usage"},
		{[]string{"--cluster", "edge", "nfd"}, folder + "\n" + noPlugins},
		{[]string{"--cluster", "edge", "--plugin", "nfd"}, folder + "\n" + noPlugins},
	} {
		for _, program := range []string{"kud", "./installer", "/usr/src/installer.sh"} {
			stdout, _ := kud(t, 1, append([]string{program}, c.args...)...)
			require.True(t, strings.HasPrefix(stdout, c.said+"\ninstaller usage:\n"), "%q gave:\n%s", c.args, stdout)
		}
	}
}

func TestInstallPackageInBothSpellings(t *testing.T) {
	for _, flag := range []string{"--install_pkg", "--install-pkg"} {
		stdout, _ := kud(t, 0, "installer", flag)
		require.Equal(t, "install pkg\n", stdout)
	}
}

func TestBadInputIsRefusedBeforeAnyNodeIsTouched(t *testing.T) {
	for name, c := range map[string]struct {
		env       map[string]string
		cluster   string
		inventory string
		said      string
	}{
		"runtime":              {env: map[string]string{"CONTAINER_RUNTIME": "rkt"}, said: `unknown container runtime "rkt"`},
		"addon":                {env: map[string]string{"KUD_ADDONS": "nfd virtlet"}, said: "Its successor is kubevirt"},
		"addon as a path":      {env: map[string]string{"KUD_ADDONS": "x/../configure-nfd"}, said: "unknown addon"},
		"webhook on docker":    {env: map[string]string{"CONTAINER_RUNTIME": "docker", "ENABLE_KATA_WEBHOOK": "true"}, said: "without Kata"},
		"webhook without Kata": {env: map[string]string{"CONTAINER_RUNTIME": "containerd", "KUD_KATA": "false", "ENABLE_KATA_WEBHOOK": "true"}, said: "without Kata"},
		"runtime class":        {env: map[string]string{"KATA_WEBHOOK_RUNTIMECLASS": `kata-x"}]`}, said: "no RuntimeClass of Kata"},
		"kubespray version":    {env: map[string]string{"KUBESPRAY_DIR": "", "KUBESPRAY_VERSION": "2.20.0"}, said: "cannot fetch kubespray v2.20.0"},
		"kubespray folder":     {env: map[string]string{"KUBESPRAY_DIR": "testdata"}, said: "no kubespray checkout"},
		"ansible folder":       {env: map[string]string{"KUD_ANSIBLE_DIR": "testdata"}, said: "no ansible-playbook"},
		"kata values":          {env: map[string]string{"CONTAINER_RUNTIME": "containerd", "KUD_KATA_VALUES": "absent.yaml"}, said: "absent.yaml"},
		"name with a path":     {cluster: "../root/edge", said: "no safe folder name"},
		"name of dots":         {cluster: "..", said: "no safe folder name"},
		"unparsable inventory": {inventory: "[all]\nn1 192.0.2.1\n", said: "hosts.ini:2"},
		"empty inventory":      {inventory: "\n", said: "no host is in the group kube_control_plane"},
		"group in upper case":  {inventory: oneHost + "[Kube-Node]\nn2\n", said: "write kube-node"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder, root := makeRoot(t)
			program := process{env: append(os.Environ(), root...)}
			for name, value := range c.env {
				program.env = append(program.env, name+"="+value)
			}
			write(t, filepath.Join(folder, "hosts.ini"), cmp.Or(c.inventory, oneHost))

			stdout, stderr := program.kud(t, 1, "installer", "--cluster", cmp.Or(c.cluster, "edge"))
			require.Contains(t, stderr, c.said)
			require.Equal(t, name == "runtime", strings.Contains(stdout, "\nOnly Docker or Containerd are supported container runtimes\n"))
			require.NoDirExists(t, filepath.Join(folder, "log"))

			_, stderr = program.kud(t, 2, "kud", "apply", "-i", filepath.Join(folder, "hosts.ini"), "--name", cmp.Or(c.cluster, "new"))
			require.Contains(t, stderr, c.said)
			require.NoDirExists(t, filepath.Join(folder, "..", "new"))
		})
	}
}

func TestAMissingInventory(t *testing.T) {
	folder := newRoot(t)
	require.NoError(t, os.Remove(filepath.Join(folder, "hosts.ini")))
	_, stderr := kud(t, 1, "kud", "--cluster", "edge")
	require.Contains(t, stderr, "the inventory is missing: stat "+filepath.Join(folder, "hosts.ini"))
	_, stderr = kud(t, 2, "kud", "test", "--name", "edge")
	require.Contains(t, stderr, "holds no cluster named edge")
}

func TestALockedClusterCanBePlannedButNotRun(t *testing.T) {
	lock := flock.New(filepath.Join(newRoot(t), "lock"))
	require.NoError(t, lock.Lock())
	defer func() { require.NoError(t, lock.Unlock()) }()
	planOf(t, 0, "--name", "edge")
	_, stderr := kud(t, 2, "kud", "apply", "--name", "edge")
	require.Contains(t, stderr, "locked by another run")
}

func TestAnAnsibleOfTheWrongVersion(t *testing.T) {
	folder := newRoot(t)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	installed, err := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), "ansible/*/lib/*/site-packages/ansible_core-2.18*"))
	require.NoError(t, err)
	for name, content := range map[string]string{"cluster.yml": "", "ansible.cfg": "", "galaxy.yml": "version: 2.30.0\n"} {
		write(t, filepath.Join(folder, "checkout", name), content)
	}
	t.Setenv("KUBESPRAY_DIR", filepath.Join(folder, "checkout"))
	t.Setenv("KUD_ANSIBLE_DIR", filepath.Join(installed[0], "../../../.."))
	_, stderr := kud(t, 2, "kud", "apply", "--name", "edge")
	require.Contains(t, stderr, "kubespray v2.30.0 needs 2.17.3 or later, below 2.18.0")
}

func TestAMistypedCommandLine(t *testing.T) {
	newRoot(t)
	for _, args := range [][]string{{"aply"}, {"apply"}, {"apply", "--inventroy", "x"}, {"apply", "edge"}, {"plan", "--name", "edge", "-o", "xml"}} {
		_, stderr := kud(t, 2, append([]string{"kud"}, args...)...)
		require.Contains(t, stderr, "error: ")
	}
}
