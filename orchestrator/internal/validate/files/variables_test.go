package files_test

import (
	"testing"

	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/files"
)

func TestTypes(t *testing.T) {
	judge(t, map[string]sample{
		"an asserted boolean":       {all: `download_always_pull: "true"`, want: "error type"},
		"any other false":           {all: `metrics_server_enabled: "false"`, want: "warning type"},
		"any other true":            {all: `metrics_server_enabled: "true"`},
		"text for a list":           {all: "upstream_dns_servers: 192.0.2.53", want: "error type"},
		"a list in text":            {all: `upstream_dns_servers: "['192.0.2.53']"`},
		"a word for a number":       {all: "kubelet_max_pods: many", want: "error type"},
		"a list for a map":          {all: "kubelet_config_extra_args: [a]", want: "warning type"},
		"a list for text":           {all: "kube_cert_group: [a]", want: "warning type"},
		"nothing for text":          {all: "kube_cert_group: null", want: "warning type"},
		"volumes as a list":         {all: "apiserver_extra_volumes: [{name: a}]"},
		"a comment in a login":      {all: `ansible_user: "ubuntu # the default"`, want: "error stray-text"},
		"a comment in a password":   {all: `ansible_password: "hunter22 ; old"`, want: "warning stray-text"},
		"a pasted space":            {all: `ansible_user: "a\u00a0ansible_port=2222"`, want: "error stray-text"},
		"pasted quotes":             {all: "ansible_password: “hunter22”", want: "warning stray-text"},
		"signs that are no comment": {all: `ansible_password: "a#b; c", coredns_additional_configs: "a\nb # c"`},
		"no port":                   {all: "kube_apiserver_port: 65536", want: "error type"},
		"labels and taints":         {all: `node_labels: {example.com/a: "", b: 1}, node_taints: ["a=b:NoSchedule", "c:NoExecute"]`},
		"a space in a label":        {all: "node_labels: {a: b c}", want: "error node-labels"},
		"a taint of no effect":      {all: "node_taints: [a=b]", want: "error node-labels"},
		"two cgroup drivers":        {all: "kubelet_cgroup_driver: cgroupfs", want: "warning cgroup-driver"},
		"a chart with no place": {all: "kube_network_plugin: custom_cni, custom_cni_chart_release_name: cni", want: "error conflict",
			says: "custom_cni_chart_ref"},
	})
}

func TestVersions(t *testing.T) {
	judge(t, map[string]sample{
		"a patch with no checksum":   {all: "kube_version: 1.34.99", want: "error kube-version", says: "1.34.0 to 1.34."},
		"of an unknown release":      {all: "kube_version: 1.34.99", change: unknownRelease},
		"a component with none":      {all: "runc_version: 0.9.0", want: "error component-version", says: "runc_binary_checksum"},
		"with the user's checksum":   {all: "runc_version: 0.9.0, runc_binary_checksum: x"},
		"a component that is unused": {all: "crio_version: 0.9.0"},
		"a containerd too old":       {all: "containerd_version: 1.2.0", want: "error component-version"},
		"the user's own kubelet": {
			all:    "kube_version: 1.34.99, kubelet_binary_checksum: x",
			change: func(in *files.Input) { in.Release = kubespray.Lookup("v2.30.0") },
		},
	})
}

func TestFeatureGates(t *testing.T) {
	const refused = "error feature-gate"
	judge(t, map[string]sample{
		"known ones":               {all: `kube_feature_gates: [WatchList=true], kube_apiserver_feature_gates: ["kube:WatchList=false,APIServerTracing=true"]`},
		"removed, for the kubelet": {own: "n2: {kubelet_feature_gates: [CSIMigration=true]}", want: refused, says: "removed"},
		"misspelt":                 {all: "kube_feature_gates: [WatchLst=true]", want: refused, says: "Did you mean WatchList?"},
		"unknown, in a new minor": {all: "kube_feature_gates: [Novel=true], kube_version: 1.40.0", change: unknownRelease,
			want: "warning feature-gate"},
		"locked":         {all: "kube_feature_gates: [APIServerTracing=false]", want: refused, says: "locked to true"},
		"not locked yet": {all: "kube_feature_gates: [APIServerTracing=false], kube_version: 1.33.7"},
		"with no value":  {all: "kube_feature_gates: [WatchList]", want: refused},
		"kubeadm's":      {all: "kube_feature_gates: [RootlessControlPlane=true]", want: refused, says: "kubeadm_feature_gates"},
		"not kubeadm's":  {all: "kubeadm_feature_gates: [WatchList=true]", want: refused},
	})
}

func TestVariablesThatNothingReads(t *testing.T) {
	const unread = "warning unread-variable"
	names := func(names ...string) func(*files.Input) {
		return func(in *files.Input) { in.Outline.Dirs, in.Outline.VariableFiles = []string{""}, names }
	}
	holding := func(file, variable string) func(*files.Input) {
		return func(in *files.Input) {
			names("group_vars/" + file)(in)
			in.Outline.Ungrouped = map[string][]string{"group_vars/" + file: {variable}}
		}
	}
	judge(t, map[string]sample{
		"misspelt":                  {all: "kube_netwrk_plugin: flannel", want: unread, says: "Did you mean kube_network_plugin?"},
		"in upper case":             {all: "IP6: a", want: unread, says: "Did you mean ip6?"},
		"a misspelt login":          {all: "ansible_usr: a", want: unread, says: "Did you mean ansible_user?"},
		"other settings of Ansible": {all: "ansible_become: true, ansible_ssh_retries: 3, ansible_su_user: a, ansible_timeout: 9"},
		"strays":                    {all: "zzz_a: 1, zzz_b: 2", want: unread, says: "zzz_a, zzz_b"},
		"strays beside an addon":    {all: "zzz_a: 1", change: func(in *files.Input) { in.Addons = []string{"own"} }},
		"of an unknown release":     {all: "zzz_a: 1", change: unknownRelease},
		"a mirror alone":            {all: "files_repo: a", want: unread, says: "github_url"},
		"a mirror in a template":    {all: `files_repo: a, github_url: "{{ files_repo }}/github"`},
		"with a successor":          {all: "etcd_kubeadm_enabled: true", want: "warning removed-variable", says: "etcd_deployment_type"},
		"read by an older release":  {all: "ingress_nginx_enabled: true", want: "warning removed-variable", says: "v2.30.0"},
		"removed, and off":          {all: "ingress_nginx_enabled: false"},
		"in a closed vault":         {all: "ansible_password: {__ansible_vault: x}", want: "warning vault"},
		"a misspelt group's file":   {change: names("group_vars/k8s-clustr.yml"), want: "warning unread-file", says: "k8s_cluster.yml"},
		"a file behind a folder": {change: names("group_vars/all", "group_vars/all.yml"),
			want: "warning unread-file", says: "hides it"},
		"a retired component":      {all: "krew_enabled: true", want: "warning removed-variable", says: "no longer reads krew_enabled"},
		"the sample's own line":    {all: "docker_container_storage_setup: false, deploy_netchecker: false"},
		"that line, changed":       {all: "docker_container_storage_setup: true", want: unread},
		"a host's file by address": {change: names("host_vars/192.0.2.2.yml"), want: "warning unread-file", says: "n2.yml"},
		"a file of no group": {change: holding("hardening.yml", "kubernetes_audit"),
			want: "warning unread-file", says: "kubernetes_audit"},
		"one of another playbook":   {change: holding("databases.yml", "postgres_port")},
		"one of an absent role":     {change: holding("calico_rr.yml", "cluster_id")},
		"another inventory's files": {change: names("host_vars/n7.yml", "group_vars/databases.yml")},
	})
}
