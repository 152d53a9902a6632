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
}

// Amendment replaces a task's action, or adds to its conditions or its environment.
type Amendment struct {
	Action      string            `json:"action,omitempty"`
	When        string            `json:"when,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
}

// etcdIsNew is kubespray's own finding. kud's is out of date when a step is tried again.
const etcdIsNew = "etcd_current_host_version is failed"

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
		"container-engine/containerd : Containerd | Unpack containerd archive": {Action: "kud_unarchive"},
		"etcdctl_etcdutl : Copy etcd binary":                                   {Action: "kud_unarchive"},
		"network_plugin/cni : CNI | Copy cni plugins":                          {Action: "kud_unarchive"},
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
