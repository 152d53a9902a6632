package cli_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// twoInventories returns a folder with a control plane in a/, and a worker in b/.
func twoInventories(t *testing.T) (dir, a, b string) {
	newRoot(t)
	dir = t.TempDir()
	return dir, write(t, filepath.Join(dir, "a", "hosts.ini"), oneHost),
		write(t, filepath.Join(dir, "b", "hosts.yml"), "kube_node:\n  hosts:\n    n2: {ansible_host: 192.0.2.2}\n")
}

func TestSeveralInventoriesAreMerged(t *testing.T) {
	dir, a, b := twoInventories(t)
	both := []host{{"n1", "192.0.2.1", []string{"control-plane", "etcd", "worker"}}, {"n2", "192.0.2.2", []string{"worker"}}}
	require.Equal(t, both, planOf(t, 0, "-i", a, "-i", filepath.Dir(b)).Hosts)

	write(t, filepath.Join(dir, "a", "host_vars", "n2.yml"), "ansible_host: 192.0.2.20")
	require.Equal(t, "192.0.2.20", planOf(t, 0, "-i", a, "-i", b).Hosts[1].Address)
	write(t, filepath.Join(dir, "b", "host_vars", "n2.yml"), "ansible_host: 192.0.2.21")
	require.Equal(t, "192.0.2.21", planOf(t, 0, "-i", a, "-i", b).Hosts[1].Address)
	require.Equal(t, "192.0.2.20", planOf(t, 0, "-i", b, "-i", a).Hosts[1].Address)

	for _, args := range [][]string{{"init", "-f", dir}, {"job", "--image", "kud:1"}} {
		_, stderr := kud(t, 2, append(append([]string{"kud"}, args...), "-i", a, "-i", b)...)
		require.Contains(t, stderr, "-i is given more than once")
	}
	pdf := write(t, filepath.Join(dir, "pdf.yml"), "- name: n3\n")
	require.Contains(t, planOf(t, 2, "-i", pdf, "-i", a).said(), "cannot be merged")
}

func TestFindingsNameTheInventoryThatHasTheFault(t *testing.T) {
	const bad = "dns_mode: kubedns\n"
	for want, files := range map[string]map[string]string{
		"a/group_vars/all.yml:1: dns_mode":         {"a/group_vars/all.yml": bad},
		"b/group_vars/all.yml:1: dns_mode":         {"a/group_vars/all.yml": bad, "b/group_vars/all.yml": bad},
		"a/group_vars/kube_node.yml:1: dns_mode":   {"a/group_vars/kube_node.yml": bad, "b/group_vars/all.yml": bad},
		"b/group_vars/k8s_cluster.yml:1: dns_mode": {"a/group_vars/kube_node.yml": bad, "b/group_vars/k8s_cluster.yml": bad},
		"a/hosts.ini:8: dns_mode":                  {"a/hosts.ini": oneHost + "[all:vars]\ndns_mode=kubedns\n"},
		"a/hosts.ini:7: kubespray would not see":   {"a/hosts.ini": oneHost + "[Kube_Node]\nn1\n"},
		"a/hosts.ini: ":                            {"a/hosts.ini": "[etcd\n"},
		"b/hosts.yml: ":                            {"b/hosts.yml": "all: [\n"},

		"a/group_vars/all.yml:2: Ansible cannot read it as YAML":     {"a/group_vars/all.yml": "a: 1\n b: hush: 2\n"},
		"b/host_vars/n2/x.yml:1: Ansible cannot read it as YAML":     {"b/host_vars/n2/x.yml": "b: {{ hush }}\n"},
		"a/group_vars/etcd: Ansible cannot read it: it holds no map": {"a/group_vars/etcd": "a=hush\n"},
	} {
		dir, a, b := twoInventories(t)
		for name, content := range files {
			write(t, filepath.Join(dir, name), content)
		}
		stdout, _ := kud(t, 2, "kud", "plan", "-i", a, "-i", b)
		require.Contains(t, stdout, filepath.Join(dir, want))
		require.NotContains(t, stdout, "hush")
	}
}

func TestTheRecordHasEveryInventory(t *testing.T) {
	dir, a, b := twoInventories(t)
	record := func(fields map[string]any) {
		fields["format"], fields["inventory"] = 1, b
		content, err := json.Marshal(fields)
		require.NoError(t, err)
		write(t, filepath.Join(filepath.Dir(newRoot(t)), "b", "state.json"), string(content))
	}
	record(map[string]any{"earlierInventories": []string{a}, "addresses": []string{"192.0.2.1", "192.0.2.2"}})
	require.Len(t, planOf(t, 0, "--name", "b").Hosts, 2)
	planOf(t, 0, "-i", a, "-i", b)
	other := write(t, filepath.Join(dir, "c", "hosts.ini"), strings.ReplaceAll(oneHost, ".1", ".3"))
	require.Contains(t, planOf(t, 2, "-i", other, "-i", b).said(), "the name b is taken by the cluster of "+a+" and "+b)

	record(map[string]any{"addresses": []string{"192.0.2.2"}})
	planOf(t, 0, "-i", a, "-i", b)
}

// aliasBomb stands for 9 to the power of levels values.
func aliasBomb(levels int) string {
	members := []string{"l0: &l0 x"}
	for i := range levels {
		members = append(members, fmt.Sprintf("l%d: &l%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 9)))
	}
	return "{" + strings.Join(members, ",\n ") + "}"
}

func TestAliasesHaveALimit(t *testing.T) {
	const refused = ":8: its YAML aliases stand for more than 1000000 values"
	bomb := aliasBomb(30)
	for _, name := range []string{"group_vars/all.yml", "group_vars/all/deep/more", "host_vars/n1"} {
		path := write(t, filepath.Join(newRoot(t), name), bomb)
		stdout, _ := kud(t, 2, "kud", "plan", "--name", "edge")
		require.Contains(t, stdout, path+refused)
	}
	dir := newRoot(t)
	extra, hosts := write(t, filepath.Join(dir, "extra.yml"), bomb), write(t, filepath.Join(dir, "h.yml"), "all: {vars: "+bomb+"}")
	for want, args := range map[string][]string{extra: {"-e", "@" + extra}, "-e number 1": {"-e", bomb}, hosts: {"-i", hosts}} {
		stdout, _ := kud(t, 2, append([]string{"kud", "plan", "--name", "edge"}, args...)...)
		require.Contains(t, stdout, want+refused)
	}
	planOf(t, 0, "--name", "edge", "-e", aliasBomb(3))
}

func TestExtensionsInUpperCase(t *testing.T) {
	newRoot(t)
	const hosts = `{"kube_control_plane": {"hosts": {"n1": {}}}, "etcd": {"hosts": {"n1": {}}}, "kube_node": {"hosts": {"n1": {}}}}`
	for name, content := range map[string]string{"hosts.YAML": hosts, "Hosts.Yml": hosts, "hosts.JSON": hosts, "hosts.INI": oneHost} {
		path := write(t, filepath.Join(t.TempDir(), name), content)
		write(t, filepath.Join(filepath.Dir(path), "host_vars", "n1.yml"), "ansible_host: 192.0.2.9")
		if name != "hosts.JSON" {
			path = filepath.Dir(path)
		}
		require.Equal(t, "192.0.2.9", planOf(t, 0, "-i", path).Hosts[0].Address, name)
	}
	for _, name := range []string{"all.YML", "all/main.YML"} {
		write(t, filepath.Join(newRoot(t), "group_vars", name), "dns_mode: none")
		require.Contains(t, planOf(t, 0, "--name", "edge").said(), "Ansible does not read "+name+": it knows the extension .yml only in lower case")
	}
}
