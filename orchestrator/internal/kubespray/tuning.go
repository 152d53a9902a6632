package kubespray

// DownloadTasks is the folder of the tasks that staging replaces.
const DownloadTasks = "roles/download/tasks"

// Bootstrap is the first play that changes a host.
const Bootstrap = "Bootstrap hosts for Ansible"

// Tuning is what the optimizations rely on in a release. It holds only once TestTunedClusterIsTheSame has passed on that.
type Tuning struct {
	// DownloadTasks is the fingerprint of that folder.
	DownloadTasks string
	// Cluster and Scale are of cluster.yml and scale.yml.
	Cluster, Scale Plays
	// Features can be skipped by tag, which costs nothing, where Ansible would skip them task by task.
	// The runtimes and the network plugins cannot: their tags are on shared tasks too. Nor can
	// validate-container-engine, whose results other roles' handlers read.
	Features []Feature
	// Always amends tasks, by name.
	Always map[string]Amendment
	// NewEtcd amends tasks where no host has had etcd.
	NewEtcd map[string]Amendment
	// OnlyContainerd amends tasks where no host has docker or CRI-O.
	OnlyContainerd map[string]Amendment
	// Named amends tasks where each host has its name from the inventory.
	Named map[string]Amendment
}

// Amendment replaces a task's action, loop or register, and adds to its arguments, its conditions or its environment.
type Amendment struct {
	Action      string            `json:"action,omitempty"`
	Loop        string            `json:"loop,omitempty"`
	Register    string            `json:"register,omitempty"`
	Args        map[string]string `json:"args,omitempty"`
	When        string            `json:"when,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
}

// etcdIsNew is kubespray's own finding. kud's is out of date when a step is tried again.
const etcdIsNew = "etcd_current_host_version is failed"

const unpackedEtcd = "local_release_dir ~ '/etcd-v' ~ etcd_version ~ '-linux-' ~ host_architecture ~ '/etcdutl'"

// createSignedToken leaves the secret half of the token off every command line. Without a signature, kubeadm join reports the cause.
const createSignedToken = `token=$({{ bin_dir }}/kubeadm token create) || exit
{{ kubectl }} --namespace kube-public wait configmap/cluster-info --timeout 5s --for "jsonpath={.data.jws-kubeconfig-${token%.*}}" >&2
echo "$token"`

// Plays names the plays between which staging pulls the images.
type Plays struct{ AfterRuntime, NeedsImages string }

// Feature is a tag of cluster.yml whose tasks all wait for one of these variables, which are Off by default.
type Feature struct {
	Tag      string
	Off      any
	Switches []string
}

var tuningOf2_29 = &Tuning{
	DownloadTasks: "7c06d0c138b9831eb96fc66a610f0a6c788e99c7540e20c8c5ce5ce5fee9f053",
	Cluster:       Plays{"Install etcd", "Install the control plane"},
	Scale: Plays{
		"Target only workers to get kubelet installed and checking in on any new nodes(node)",
		"Target only workers to get kubelet installed and checking in on any new nodes(network)",
	},
	Always: map[string]Amendment{
		// The task before it has gathered the same, and so does the next play.
		"bootstrap_os : Gather facts":                                          {When: "false"},
		"container-engine/containerd : Containerd | Unpack containerd archive": {Action: "kud_unarchive"},
		// For etcd on the host, the download has unpacked it.
		"etcdctl_etcdutl : Copy etcd binary": {
			Args: map[string]string{"creates": "{{ " + unpackedEtcd + " if downloads.etcd.unarchive else omit }}"},
		},
		// It would spend a condition on each line that kubeadm has printed.
		"kubernetes/control-plane : Set kubeadm certificate key": {
			Loop: "{{ hostvars[groups.kube_control_plane[0]].kubeadm_init.stdout_lines | default([]) | select('search', '--certificate-key') }}",
		},
		// kubeadm join sleeps for 5 seconds when it finds its token not yet signed.
		"kubernetes/kubeadm : Create kubeadm token for joining nodes with 24h expiration (default)": {
			Action: "shell", Args: map[string]string{"_raw_params": createSignedToken},
		},
		// Several network plugins bring this role in again. Multus does so after another has put its own programs there.
		"network_plugin/cni : CNI | Copy cni plugins": {
			Action: "kud_unarchive", Register: "kud_cni", When: "kud_cni is undefined or kud_cni is skipped or kube_network_plugin_multus",
		},
		// One kubectl applies all of the manifests.
		"kubernetes-apps/ansible : Kubernetes Apps | CoreDNS": {
			Loop: "{{ [coredns_manifests | flatten] }}", Args: map[string]string{"stdin": "{{ query('template', *item) | join('\n---\n') }}"},
		},
	},
	NewEtcd: map[string]Amendment{
		// It waits 5 seconds for members that are not there.
		"etcd : Configure | Check if etcd cluster is healthy": {
			Environment: map[string]string{"ETCDCTL_COMMAND_TIMEOUT": "{{ '100ms' if " + etcdIsNew + " else '5s' }}"},
		},
		// Each member has just started, with the program and the certificates that it would be restarted for.
		"etcd : Restart etcd": {When: "not (" + etcdIsNew + ")"},
	},
	OnlyContainerd: map[string]Amendment{
		// Only the removal of another runtime reads them.
		"container-engine/validate-container-engine : Populate service facts": {When: "false"},
	},
	Named: map[string]Amendment{
		"bootstrap_os : Assign inventory name to unconfigured hostnames (non-CoreOS, non-Flatcar, Suse and ClearLinux, non-Fedora)": {When: "false"},
	},
	Features: []Feature{
		{"argocd", false, []string{"argocd_enabled"}},
		{"container_engine_accelerator", false, []string{"nvidia_accelerator_enabled"}},
		{"csi-driver", false, []string{
			"aws_ebs_csi_enabled", "azure_csi_enabled", "cinder_csi_enabled", "csi_snapshot_controller_enabled",
			"gcp_pd_csi_enabled", "upcloud_csi_enabled", "vsphere_csi_enabled",
		}},
		{"external-cloud-controller", "", []string{"cloud_provider"}},
		{"metallb", false, []string{"metallb_enabled"}},
		{"metrics_server", false, []string{"metrics_server_enabled"}},
		{"node_feature_discovery", false, []string{"node_feature_discovery_enabled"}},
		{"registry", false, []string{"registry_enabled"}},
		{"scheduler_plugins", false, []string{"scheduler_plugins_enabled"}},
	},
}
