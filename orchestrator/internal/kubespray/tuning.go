package kubespray

// What staging relies on. All of Releases agree in it.
const (
	// DownloadTasks is the folder of the tasks that staging replaces, and VerifiedDownloadTasks is its fingerprint.
	DownloadTasks         = "roles/download/tasks"
	VerifiedDownloadTasks = "7c06d0c138b9831eb96fc66a610f0a6c788e99c7540e20c8c5ce5ce5fee9f053"

	PlayAfterRuntime    = "Install etcd"
	PlayThatNeedsImages = "Install the control plane"
	// The same two in scale.yml.
	ScalePlayAfterRuntime    = "Target only workers to get kubelet installed and checking in on any new nodes(node)"
	ScalePlayThatNeedsImages = "Target only workers to get kubelet installed and checking in on any new nodes(network)"
)

// The playbooks that kud runs.
const (
	Cluster     = "cluster.yml"
	Scale       = "scale.yml"
	Upgrade     = "upgrade-cluster.yml"
	RemoveNode  = "remove-node.yml"
	Reset       = "reset.yml"
	GatherFacts = "playbooks/facts.yml"
)

// Feature is a tag of cluster.yml whose tasks all wait for one of these variables, which are Off by default.
type Feature struct {
	Tag      string
	Off      any
	Switches []string
}

// Features can be skipped by tag, which costs nothing, where Ansible would skip them task by task.
// The runtimes and the network plugins cannot: their tags are on shared tasks too. Nor can
// validate-container-engine, whose results other roles' handlers read.
var Features = []Feature{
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
}
