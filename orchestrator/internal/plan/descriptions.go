package plan

// Description is a kind of step's entry in the manual.
type Description struct {
	Does string
	// Inputs names what a resumable step's fingerprint covers, and LiveCheck what makes it run again although they are the same.
	Inputs, LiveCheck string
}

// Descriptions has one for each Spec, by its kind.
var Descriptions = map[string]Description{
	Preflight: {Does: "Logs in to every node, checks it, and reads what it runs. kud then plans again."},
	Leftovers: {Does: "In a running cluster, removes a temporary Kata admission policy that a killed run left."},
	AddonSetup: {
		Does:      "Fetches the addons' charts, manifests and Galaxy requirements, and parses their playbooks.",
		Inputs:    "the Galaxy requirements or the addons' files",
		LiveCheck: "the roles are missing",
	},
	KataChartPull: {
		Does:   "Fetches Kata's chart and checks the shims. Only the default source may fail here and be tried again later.",
		Inputs: "the chart, its version or its values",
	},
	CloudSetup: {
		Does:   "Fetches and renders the cloud's charts and manifests.",
		Inputs: "their sources or values",
	},
	Snapshot:  {Does: "Takes a backup: for `kud backup`, and before an upgrade, a reset, or a change of the control-plane or etcd hosts."},
	Authority: {Does: "In a restore onto bare hosts, gives the control plane the backup's CA and keys."},
	Remove:    {Does: "`remove/HOST` drains and removes a host, with `--prune`. A running worker goes after the addons."},
	Preconfigure: {
		Does:      "Links `python` to `python3` where it is missing, and loads the kernel modules that Kata needs.",
		Inputs:    "the hosts",
		LiveCheck: "a node is not prepared, or does not keep those modules loaded",
	},
	EtcdVolume: {
		Does:      "Formats and mounts etcd's disks.",
		Inputs:    "the disks",
		LiveCheck: "one is not mounted",
	},
	RegistryCA: {
		Does:      "Copies the registries' CAs to the nodes.",
		Inputs:    "the hosts or the certificates",
		LiveCheck: "a node lacks them",
	},
	Drift: {Does: "Undoes edits that were made by hand."},
	Kubespray: {
		Does:      "Downloads files and images, and runs `cluster.yml`, `scale.yml` or `upgrade-cluster.yml`; or only the tasks that read a changed variable.",
		Inputs:    "the checkout's content, hosts, groups, variables or the results of their lookups",
		LiveCheck: "a node has not joined, one of its components is stopped, or one of kubespray's workloads is gone",
	},
	ControlPlane: {
		Does:      "In a running cluster, restarts the components that do not run with their settings.",
		LiveCheck: "a component runs with other settings than kubespray wrote",
	},
	Restore:    {Does: "Replaces etcd's data with a backup's."},
	Kubeconfig: {Does: "Connects to the API server, and writes `~/.kube/config` if there is none."},
	CloudController: {
		Does:      "Applies the cloud's Secrets, installs its controller, and waits until every node has a provider id.",
		Inputs:    "its sources or values",
		LiveCheck: "an object is gone, a pod is not ready, the credentials differ, or a node has no provider id",
	},
	Health: {
		Does:      "Checks that every node is Ready, runs its components and starts a pod, and that each pod reaches the next node's and resolves a Service.",
		Inputs:    "the hosts, the test image or the skipped checks",
		LiveCheck: "a node, the control plane or kube-proxy is not ready, or the DNS pods do not resolve a Service",
	},
	FeatureGates: {
		Does:   "Confirms the feature gates from the components' metrics.",
		Inputs: "the inputs of `kubespray`",
	},
	CSI: {
		Does:      "Installs the cloud's CSI driver and a default StorageClass, and tests a claim.",
		Inputs:    "its sources or values",
		LiveCheck: "an object or the default StorageClass is gone, a pod is not ready, or the credentials differ",
	},
	Manifests: {
		Does:      "Applies your manifests, and waits for their CRDs.",
		Inputs:    "their objects",
		LiveCheck: "one is gone",
	},
	Kata: {
		Does:      "Installs Kata's chart, and waits for the nodes.",
		Inputs:    "the chart, its version or its values",
		LiveCheck: "an object or a RuntimeClass is gone, or a node is not ready",
	},
	Addon: {
		Does:      "`addon/NAME` installs an addon's charts and manifests, runs its playbook, and waits until it is ready. Its log is `setup-NAME.log`.",
		Inputs:    "its sources, versions or values, its playbook, or the files, variables and lookups that the playbook uses",
		LiveCheck: "a release is not deployed, an object is gone, or a pod is not ready",
	},
	Prune: {Does: "Removes the addons and objects that are no longer listed, with `--prune`."},
	Machines: {
		Does:      "Applies Terraform's MachineDeployments, node annotations and label removals.",
		Inputs:    "those outputs",
		LiveCheck: "one is missing in the cluster",
	},
	BackupTimer: {
		Does:      "Sets the timer for scheduled backups, and has it take one.",
		Inputs:    "the hosts, the timer's settings or the Kubernetes version",
		LiveCheck: "a timer is inactive, or its last backup failed or is late",
	},
	Webhook:       {Does: "Adds Kata's admission policy, and checks that it is active."},
	TestScript:    {Does: "`test/NAME` runs Kata's or an addon's test. All tests run, even when one fails. Its log is `test-NAME.log`."},
	WebhookReset:  {Does: "Removes a temporary admission policy, however the run ends."},
	AdoptCluster:  {Does: "Stores the state of a cluster that kud did not build."},
	Certificates:  {Does: "Renews the certificates, one host at a time."},
	MaintainHosts: {Does: "Drains, patches and reboots the hosts in turn."},
	ResetCluster:  {Does: "Wipes the cluster from its hosts."},
}
