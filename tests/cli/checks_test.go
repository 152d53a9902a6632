package cli_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
)

// placesOf plans, and returns each finding as "severity check file:line", with the file relative to dir.
func placesOf(t *testing.T, code int, dir string, args ...string) (places []string) {
	t.Helper()
	stdout, _ := kud(t, code, append([]string{"kud", "plan", "-o", "json"}, args...)...)
	var p struct {
		Findings []struct {
			Check, Severity, File string
			Line                  int
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &p))
	for _, f := range p.Findings {
		places = append(places, fmt.Sprintf("%s %s %s:%d", f.Severity, f.Check, strings.TrimPrefix(f.File, dir+"/"), f.Line))
	}
	return places
}

func TestEveryFaultComesWithItsLineAndCanBeWaived(t *testing.T) {
	folder := newRoot(t)
	for name, content := range map[string]string{
		"hosts.ini":                  "[kube-master]\nn1 ip=192.0.2.1\nN2 ip=192.0.2.2\n[etcd]\nn1\nN2\n[kube-node]\nn3 ip=192.0.2.1\n",
		"group_vars/all.yml":         "---\ndns_mode: none\nhelm_enabled: 'no'\nkube_netwrk_plugin: flannel\n",
		"group_vars/k8s_cluster.yml": "kube_feature_gates:\n  - WatchList=true\n  - CSIMigration=true\ndns_mode: kubedns\n",
		"group_vars/kube_nodes.yml":  "",
		"extra.yml":                  "\nkube_version: 1.20.1\n",
	} {
		write(t, filepath.Join(folder, name), "\ufeff"+strings.ReplaceAll(content, "\n", "\r\n"))
	}
	args := []string{"--name", "edge", "--kata=false", "-e", "@" + filepath.Join(folder, "extra.yml")}
	errors := []string{
		"kube-version extra.yml:2", "host-name hosts.ini:3", "etcd-quorum hosts.ini:4", "type group_vars/all.yml:3",
		"choice group_vars/k8s_cluster.yml:4", "duplicate-address hosts.ini:8",
	}
	var refused, waived []string
	waivers := []string{"--skip-check", "unread-variable", "--skip-check", "unread-file", "--skip-check", "feature-gate"}
	for _, place := range errors {
		refused, waived = append(refused, "error "+place), append(waived, "warning "+place)
		waivers = append(waivers, "--skip-check", strings.Fields(place)[0])
	}
	// The gate was still there in that old version.
	refused = append(refused, "warning unread-variable group_vars/all.yml:4", "warning unread-file group_vars/kube_nodes.yml:0")
	require.ElementsMatch(t, refused, placesOf(t, 2, folder, args...))
	require.ElementsMatch(t, waived, placesOf(t, 0, folder, append(args, waivers...)...))
	require.Contains(t, placesOf(t, 2, folder, "--name", "edge"), "error feature-gate group_vars/k8s_cluster.yml:3")
}

func TestTheLabsInventoryIsClean(t *testing.T) {
	folder := newRoot(t)
	type node struct {
		Name, Address string
		Emulated      bool
	}
	files := map[string]any{}
	for _, name := range strings.Fields("kubeadm kubelet kubectl containerd nerdctl runc etcd cni crictl") {
		files[name] = map[string]string{"Path": name, "SHA256": "aa"}
	}
	data := map[string]any{
		"Nodes": []node{{"node1", "192.0.2.11", false}, {"node2", "192.0.2.12", true}}, "Bastion": node{"bastion", "192.0.2.2", false}, "SSHKey": "key",
		"Controller": "192.0.2.1", "Mirror": "192.0.2.1:8080", "Registry": "192.0.2.1:5000",
		"PodSubnet": "10.233.64.0/18", "ServiceSubnet": "10.233.0.0/18", "KubeVersion": "1.34.3", "Files": files,
	}
	for api, containerd := range map[string]string{"": "2.2.3", "192.0.2.11": "1.7.0"} {
		data["API"], data["Minimal"] = api, api != ""
		data["Versions"] = map[string]string{"containerd": containerd, "coredns": "1.12.1", "crictl": "1.34.0", "etcd": "3.5.0", "pod_infra": "3.10.1", "runc": "1.1.0"}
		for name, path := range map[string]string{"hosts.ini": "hosts.ini", "lab.yml": "group_vars/all/lab.yml"} {
			var text strings.Builder
			require.NoError(t, template.Must(template.ParseFiles("../lab/templates/"+name+".tmpl")).Option("missingkey=error").Execute(&text, data))
			write(t, filepath.Join(folder, path), text.String())
		}
		require.Empty(t, planOf(t, 0, "--name", "edge").Findings, "containerd "+containerd)
	}
}

func TestTheVariablesOfKUDOnlyWarn(t *testing.T) {
	folder := newRoot(t)
	write(t, filepath.Join(folder, "hosts.ini"), oneHost+"[ovn-central]\nn1\n[k8s-cluster:children]\nkube-node\nkube-master\n")
	write(t, filepath.Join(folder, "group_vars", "k8s-cluster.yml"), `{
system_namespace: kube-system, kube_log_dir: /var/log/kubernetes, local_release_dir: /tmp/releases, docker_version: latest,
kube_api_anonymous_auth: true, kube_basic_auth: true, kube_token_auth: true,
kube_api_pwd: hunter22, kube_users: {kube: {pass: "{{kube_api_pwd}}", role: admin}},
kube_network_plugin: flannel, kube_service_addresses: 10.244.0.0/18, kube_pods_subnet: 10.244.64.0/18, enable_nodelocaldns: false,
kubeconfig_localhost: true, kubectl_localhost: true, download_run_once: True, download_localhost: True,
local_volumes_enabled: true, local_volume_provisioner_enabled: true, helm_enabled: true, helm_stable_repo_url: "https://charts.example",
kube_version: v1.20.7, dashboard_enabled: true, podsecuritypolicy_enabled: true, podsecuritypolicy_restricted_spec: {privileged: true},
kubelet_node_config_extra_args: {cpuManagerPolicy: static}}`)
	for _, runtime := range []string{"docker", "containerd"} {
		said := planOf(t, 0, "--name", "edge", "--runtime", runtime).said()
		require.Contains(t, said, "no longer reads")
		require.NotContains(t, said, "hunter22")
	}
}

func TestAMisplacedSecretIsLocatedButNotQuoted(t *testing.T) {
	folder := newRoot(t)
	for lines, code := range map[string]int{
		"\nansible_password=hunter22":            2,
		"\nn2 ansible_password=my hunter22":      2,
		"[all:vars]\nansible_password: hunter22": 2,
		"[all]\nansible_password=hunter22":       0,
	} {
		write(t, filepath.Join(folder, "hosts.ini"), oneHost+lines)
		stdout, stderr := kud(t, code, "kud", "plan", "-o", "json", "--name", "edge")
		require.Regexp(t, `hosts\.ini(:|",\s+"line": )8`, stdout)
		require.NotContains(t, stdout+stderr, "hunter22")
	}
}
