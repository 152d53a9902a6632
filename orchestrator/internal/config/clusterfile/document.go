package clusterfile

import (
	"time"

	"kud/orchestrator/internal/config"
)

// The types below are the format kud/v1. The decoder, the schema and the
// comments of `kud init` all read them. A key without omitempty is required.

type (
	// path is relative to the file.
	path string
	// secret is text in which ${VAR} stands for something that must not be shown.
	secret string
	port   int
	count  int
	// variables are passed on to Ansible.
	variables map[string]config.Variable
)

type document struct {
	APIVersion string `json:"apiVersion" jsonschema:"enum=kud/v1" jsonschema_description:"The format of this file."`
	Kind       string `json:"kind" jsonschema:"enum=Cluster" jsonschema_description:"What this file describes."`
	Name       string `json:"name,omitempty" jsonschema_description:"The cluster's name. The default is that of this file's folder."`

	BaseDir path `json:"baseDir,omitempty" jsonschema_description:"The folder that counts as this file's, for relative paths and group_vars."`

	Inventory  path     `json:"inventory,omitempty" jsonschema_description:"An Ansible inventory with the hosts. Its group_vars and host_vars apply."`
	Hosts      []host   `json:"hosts,omitempty" jsonschema_description:"The machines, in place of an inventory. group_vars and host_vars beside this file apply."`
	Terraform  path     `json:"terraform,omitempty" jsonschema_description:"The hosts, from Terraform or OpenTofu: a file of output -json, a state file or a working folder."`
	AllInOne   allInOne `json:"allInOne,omitempty" jsonschema_description:"This machine as the only node."`
	Kubeconfig path     `json:"kubeconfig,omitempty" jsonschema_description:"The kubeconfig of a cluster that exists. It gets only Kata, addons and tests."`
	Bastion    *bastion `json:"bastion,omitempty" jsonschema_description:"The machine that SSH goes through."`
	SSH        ssh      `json:"ssh,omitempty" jsonschema_description:"How to log in to the hosts that say nothing else."`
	Vault      vault    `json:"vault,omitempty" jsonschema_description:"How to open Ansible's vault."`

	Kubespray  kubespray  `json:"kubespray,omitempty" jsonschema_description:"The kubespray that builds the cluster."`
	Toolchain  toolchain  `json:"toolchain,omitempty" jsonschema_description:"Where Ansible comes from."`
	Kubernetes kubernetes `json:"kubernetes,omitempty" jsonschema_description:"The Kubernetes to install."`
	API        api        `json:"api,omitempty" jsonschema_description:"How the API server is reached."`
	Proxy      proxy      `json:"proxy,omitempty" jsonschema_description:"The proxy that the nodes download through."`
	Mirror     mirror     `json:"mirror,omitempty" jsonschema_description:"Where all downloads come from, at a site with no route out."`
	Etcd       etcd       `json:"etcd,omitempty" jsonschema_description:"Where etcd keeps its data."`
	Cloud      cloud      `json:"cloud,omitempty" jsonschema_description:"Where the cluster runs, and its cloud controller and storage."`
	Runtime    string     `json:"runtime,omitempty" jsonschema:"enum=containerd,enum=docker" jsonschema_description:"The container runtime: containerd or docker."`
	Kata       kata       `json:"kata,omitempty" jsonschema_description:"Kata Containers, which needs containerd."`

	Manifests    []path        `json:"manifests,omitempty" jsonschema_description:"Files or folders of objects, applied before Kata and the addons."`
	Addons       []addon       `json:"addons,omitempty" jsonschema_description:"The addons to install, in order."`
	AddonsDir    path          `json:"addonsDir,omitempty" jsonschema_description:"The folder of your own addons."`
	AddonTimeout time.Duration `json:"addonTimeout,omitempty" jsonschema_description:"The time limit of each wait for an addon, such as 10m."`
	OVNInterface string        `json:"ovnCentralInterface,omitempty" jsonschema_description:"What addons and tests get as OVN_CENTRAL_INTERFACE."`

	Tests      tests    `json:"tests,omitempty" jsonschema_description:"The test scripts of Kata and the addons."`
	Health     health   `json:"health,omitempty" jsonschema_description:"The proof that nodes, pods and DNS work."`
	SkipChecks []string `json:"skipChecks,omitempty" jsonschema_description:"The checks to waive."`
	Debug      bool     `json:"debug,omitempty" jsonschema_description:"Run Ansible with -vvv and show its output."`
}

type login struct {
	User     string `json:"user,omitempty" jsonschema_description:"The SSH user."`
	Port     port   `json:"port,omitempty" jsonschema_description:"The SSH port."`
	Key      path   `json:"key,omitempty" jsonschema_description:"The file of the private SSH key."`
	Password secret `json:"password,omitempty" jsonschema_description:"The SSH password, best as ${VAR}. It needs sshpass."`
}

type host struct {
	Name    string   `json:"name" jsonschema_description:"The node's name."`
	Address string   `json:"address,omitempty" jsonschema_description:"Where SSH connects. The default is the name."`
	Roles   []string `json:"roles" jsonschema:"enum=control-plane,enum=etcd,enum=worker" jsonschema_description:"What the host does."`
	IP      string   `json:"ip,omitempty" jsonschema_description:"The host's own address that the other nodes use."`
	login
	BecomePassword secret    `json:"becomePassword,omitempty" jsonschema_description:"The sudo password, best as ${VAR}."`
	Groups         []string  `json:"groups,omitempty" jsonschema_description:"Further Ansible groups, for group_vars and addons."`
	Vars           variables `json:"vars,omitempty" jsonschema_description:"Ansible variables of this host."`
}

type allInOne struct {
	Enabled bool   `json:"enabled,omitempty" jsonschema_description:"Make this machine the only node."`
	Address string `json:"address,omitempty" jsonschema_description:"Its IPv4 address. The default is its first."`
}

type bastion struct {
	Address string `json:"address" jsonschema_description:"Where SSH connects."`
	User    string `json:"user,omitempty" jsonschema_description:"The SSH user."`
	Port    port   `json:"port,omitempty" jsonschema_description:"The SSH port."`
	Key     path   `json:"key,omitempty" jsonschema_description:"The file of the private SSH key."`
}

type ssh struct {
	login
	BecomePassword     secret `json:"becomePassword,omitempty" jsonschema_description:"The sudo password, best as ${VAR}."`
	BecomePasswordFile path   `json:"becomePasswordFile,omitempty" jsonschema_description:"A file or script with the sudo password."`
}

type vault struct {
	Password     secret   `json:"password,omitempty" jsonschema_description:"The vault's password, best as ${VAR}."`
	PasswordFile path     `json:"passwordFile,omitempty" jsonschema_description:"A file or script with the vault's password."`
	IDs          []string `json:"ids,omitempty" jsonschema_description:"Vault identities, each as LABEL@FILE."`
}

type kubespray struct {
	Version    string    `json:"version,omitempty" jsonschema_description:"The release. An installed cluster defaults to its own."`
	Dir        path      `json:"dir,omitempty" jsonschema_description:"A checkout to use in place of a release."`
	Repo       string    `json:"repo,omitempty" jsonschema_description:"A git mirror to clone the release from."`
	Plain      bool      `json:"plain,omitempty" jsonschema_description:"Run kubespray with nothing that speeds it up."`
	SkipLevers []string  `json:"skipLevers,omitempty" jsonschema_description:"Ways of speeding kubespray up to do without, as kud plan names them."`
	Vars       variables `json:"vars,omitempty" jsonschema_description:"Any kubespray variable. These beat the inventory, and -e beats them."`
}

type toolchain struct {
	CacheDir   path   `json:"cacheDir,omitempty" jsonschema_description:"Where kubespray and its Ansible are kept."`
	AnsibleDir path   `json:"ansibleDir,omitempty" jsonschema_description:"An existing Ansible, or its bin folder."`
	Python     string `json:"python,omitempty" jsonschema_description:"The Python to install Ansible with."`
}

type kubernetes struct {
	Version string `json:"version,omitempty" jsonschema_description:"Three numbers, such as 1.34.3. The default is the kubespray release's."`

	FeatureGates      gates     `json:"featureGates,omitempty" jsonschema_description:"Feature gates of all components, each true or false."`
	APIServer         component `json:"apiServer,omitempty" jsonschema_description:"What only the API server gets."`
	ControllerManager component `json:"controllerManager,omitempty" jsonschema_description:"What only the controller manager gets."`
	Scheduler         component `json:"scheduler,omitempty" jsonschema_description:"What only the scheduler gets."`
	Kubelet           component `json:"kubelet,omitempty" jsonschema_description:"What only the kubelets get."`
	KubeProxy         component `json:"kubeProxy,omitempty" jsonschema_description:"What only kube-proxy gets."`
}

type api struct {
	Endpoint string   `json:"endpoint,omitempty" jsonschema_description:"Your load balancer in front of the API servers, as HOST or HOST:PORT."`
	SANs     []string `json:"sans,omitempty" jsonschema_description:"Further names and addresses for the API server's certificate."`
}

type proxy struct {
	HTTP    secret   `json:"http,omitempty" jsonschema_description:"The URL of the proxy for HTTP."`
	HTTPS   secret   `json:"https,omitempty" jsonschema_description:"The URL of the proxy for HTTPS."`
	NoProxy []string `json:"noProxy,omitempty" jsonschema_description:"What to reach directly, besides the cluster's own addresses."`
	CAFile  string   `json:"caFile,omitempty" jsonschema_description:"The absolute path of the proxy's CA certificate on the nodes."`
}

type mirror struct {
	Files    string `json:"files,omitempty" jsonschema_description:"The URL under which each download is at HOST/PATH."`
	Registry string `json:"registry,omitempty" jsonschema_description:"The registry of all images and charts, as HOST:PORT/PATH. Put http:// before one without TLS."`
}

type kata struct {
	Enabled    *bool         `json:"enabled,omitempty" jsonschema_description:"Install Kata. The default is on with containerd."`
	Chart      secret        `json:"chart,omitempty" jsonschema_description:"The kata-deploy chart: an OCI reference, the URL of an archive, or a path."`
	Version    string        `json:"version,omitempty" jsonschema_description:"The version of an OCI chart."`
	PlainHTTP  bool          `json:"plainHTTP,omitempty" jsonschema_description:"Fetch the chart without TLS."`
	Shims      []string      `json:"shims,omitempty" jsonschema_description:"The shims to install. Each gives a RuntimeClass kata-SHIM."`
	ValuesFile path          `json:"valuesFile,omitempty" jsonschema_description:"A file of chart values, laid over kud's."`
	Timeout    time.Duration `json:"timeout,omitempty" jsonschema_description:"The time limit of the installation, such as 15m."`
	Webhook    webhook       `json:"webhook,omitempty" jsonschema_description:"The policy that puts new pods into Kata."`
}

type webhook struct {
	Enabled      bool   `json:"enabled,omitempty" jsonschema_description:"Keep the webhook after the tests."`
	RuntimeClass string `json:"runtimeClass,omitempty" jsonschema_description:"The class that it gives to pods, such as kata-qemu."`
}

// addon may also be written as its name alone.
type addon struct {
	Name   string    `json:"name" jsonschema_description:"The addon's name."`
	Values variables `json:"values,omitempty" jsonschema_description:"Values for the addon's charts, and variables for its playbook."`

	ValuesFile path          `json:"valuesFile,omitempty" jsonschema_description:"A file of chart values, which values is laid over."`
	Version    string        `json:"version,omitempty" jsonschema_description:"The version of a chart, or another than a built-in addon's own."`
	Chart      secret        `json:"chart,omitempty" jsonschema_description:"A chart: an OCI reference, the URL of an archive, a path, or a name in repo."`
	Repo       secret        `json:"repo,omitempty" jsonschema_description:"The URL of the chart's repository."`
	Manifest   secret        `json:"manifest,omitempty" jsonschema_description:"A file, a folder or a URL of Kubernetes objects."`
	SHA256     string        `json:"sha256,omitempty" jsonschema_description:"The checksum of a URL."`
	Username   string        `json:"username,omitempty" jsonschema_description:"The user of the registry, repository or URL."`
	Password   secret        `json:"password,omitempty" jsonschema_description:"That user's password, best as ${VAR}."`
	PlainHTTP  bool          `json:"plainHTTP,omitempty" jsonschema_description:"Fetch an OCI chart without TLS."`
	Namespace  string        `json:"namespace,omitempty" jsonschema_description:"Where it goes. A chart's default is the addon's name."`
	Requires   []string      `json:"requires,omitempty" jsonschema_description:"The addons to install before it."`
	Test       path          `json:"test,omitempty" jsonschema_description:"A bash script that tests it."`
	Timeout    time.Duration `json:"timeout,omitempty" jsonschema_description:"The time limit of each wait for it."`
}

type tests struct {
	Enabled bool          `json:"enabled,omitempty" jsonschema_description:"Run the tests after every apply."`
	Skip    []string      `json:"skip,omitempty" jsonschema_description:"The tests to show as skipped."`
	Timeout time.Duration `json:"timeout,omitempty" jsonschema_description:"The time limit of each test, such as 20m."`
	Image   string        `json:"image,omitempty" jsonschema_description:"The busybox image of the health check and the built-in tests."`
	CSARDir path          `json:"csarDir,omitempty" jsonschema_description:"What addons and tests get as CSAR_DIR."`
}

type health struct {
	Timeout time.Duration `json:"timeout,omitempty" jsonschema_description:"The time limit of each proof, such as 5m."`
}
