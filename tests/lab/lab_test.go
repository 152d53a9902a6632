package lab

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"kud/tests/lab/internal/artifact"
	"kud/tests/lab/internal/host"
)

func TestInventory(t *testing.T) {
	l := newLab(folder(t.TempDir()), state{Nodes: 2, Bastion: true})
	require.NoError(t, builder{Lab: l, options: Options{KubeVersion: "1.33.4", Minimal: true}, artifacts: &artifact.Set{Files: map[string]artifact.File{
		"kubeadm": {Path: "k/kubeadm", SHA256: "aa"}, "containerd": {Path: "c.tar.gz", SHA256: "bb"},
	}}}.writeInventory())

	hosts, err := os.ReadFile(filepath.Join(l.InventoryDir(), "hosts.ini"))
	require.NoError(t, err)
	login := " ansible_user=kud ansible_ssh_private_key_file=" + l.SSHKey() + "\n"
	assert.Contains(t, string(hosts), "\nnode2 ansible_host=10.77.0.12 ip=10.77.0.12"+login)
	assert.Contains(t, string(hosts), "[bastion]\nbastion ansible_host=10.77.0.2"+login)
	assert.Contains(t, string(hosts), "[kube_control_plane]\nnode1\n\n[etcd]\nnode1\n\n[kube_node]\nnode1\nnode2\n\n")

	content, err := os.ReadFile(filepath.Join(l.InventoryDir(), "group_vars/all/lab.yml"))
	require.NoError(t, err)
	var variables map[string]any
	require.NoError(t, yaml.Unmarshal(content, &variables))
	assert.Subset(t, variables, map[string]any{
		"kube_version":                "1.33.4",
		"kubeadm_download_url":        "http://10.77.0.1:8080/k/kubeadm",
		"kubeadm_binary_checksum":     "sha256:aa",
		"containerd_archive_checksum": "sha256:bb",
		// These have to beat the defaults of installer.sh's command line.
		"kube_network_plugin":              "cni",
		"kube_pods_subnet":                 podSubnet,
		"kube_service_addresses":           serviceSubnet,
		"helm_enabled":                     false,
		"local_volume_provisioner_enabled": false,
	})
	// Set here, they would hide that kud fails to set them.
	for _, kuds := range []string{
		"container_manager", "etcd_deployment_type", "kubelet_cgroup_driver", "containerd_use_systemd_cgroup",
		"containerd_extra_args", "kube_feature_gates", "kube_apiserver_feature_gates", "kube_api_runtime_config",
		"kubeconfig_localhost", "kubectl_localhost", "artifacts_dir", "credentials_dir", "cluster_name",
	} {
		assert.NotContains(t, variables, kuds)
	}
}

func TestEveryPodRangeLiesInThePodSubnet(t *testing.T) {
	for i := range maxNodes {
		assert.True(t, netip.MustParsePrefix(podSubnet).Contains(netip.MustParsePrefix(podRange(i)).Addr()), podRange(i))
	}
}

func TestTearDownRefusesAForeignFolder(t *testing.T) {
	dir := folder(t.TempDir())
	require.NoError(t, os.WriteFile(dir.path("thesis"), nil, 0o644))

	require.ErrorContains(t, dir.tearDown(t.Context()), "not a lab's")
	assert.FileExists(t, dir.path("thesis"))
}

func TestTearDownFinishesAHalfBuiltLab(t *testing.T) {
	dir := folder(filepath.Join(t.TempDir(), "lab"))
	require.NoError(t, dir.create())
	b := builder{Lab: newLab(dir, state{Processes: map[string]host.Process{}})}
	b.state.Cgroups = []string{filepath.Join(t.TempDir(), "recorded-but-never-made")}
	require.NoError(t, b.start("mirror", host.Daemon{Args: []string{"sleep", "60"}, Log: dir.log("mirror")}))

	require.NoError(t, dir.tearDown(t.Context()))

	assert.False(t, b.state.Processes["mirror"].Alive())
	assert.NoDirExists(t, string(dir))
	assert.NoError(t, dir.tearDown(t.Context()), "a second time")
}

func TestNodeCommandNeverEntersAStranger(t *testing.T) {
	reused := host.Process{PID: os.Getpid(), Started: "another-boot/1"}
	l := newLab("/lab", state{Nodes: 1, Processes: map[string]host.Process{hostProcess("node1"): reused}})

	assert.ErrorContains(t, l.NodeCommand(t.Context(), "node1", "true").Err, "node1 is not running")
	assert.ErrorContains(t, l.NodeCommand(t.Context(), "node9", "true").Err, `no host "node9"`)
}

func TestFolderFromEnv(t *testing.T) {
	target, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(target, link))

	t.Setenv("LAB_DIR", link+"/not/yet")
	dir, err := folderFromEnv("LAB_DIR", "")
	require.NoError(t, err)
	assert.Equal(t, target+"/not/yet", dir)

	t.Setenv("LAB_DIR", target+"/a,b")
	_, err = folderFromEnv("LAB_DIR", "")
	assert.ErrorContains(t, err, "plainer path")
}
