package clusterfile

import (
	"time"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
)

// The types below hold the keys of kud/v1 that are no rows of config.Settings. A key without omitempty is required.
// In the schema, a key follows the one that its tag "after" names, or else the field above it.

type (
	path   = strictyaml.Path
	secret = strictyaml.Secret
	port   = strictyaml.Port
	// variables are passed on to Ansible.
	variables map[string]config.Variable
)

type document struct {
	APIVersion string     `json:"apiVersion" jsonschema:"enum=kud/v1" jsonschema_description:"The format of this file."`
	Kind       string     `json:"kind" jsonschema:"enum=Cluster" jsonschema_description:"What this file describes."`
	BaseDir    path       `json:"baseDir,omitempty" after:"name" jsonschema_description:"The folder that counts as this file's, for relative paths and group_vars."`
	Hosts      []host     `json:"hosts,omitempty" after:"inventory" jsonschema_description:"The machines, in place of an inventory. group_vars and host_vars beside this file apply."`
	Bastion    *bastion   `json:"bastion,omitempty" after:"kubeconfig" jsonschema_description:"The machine that SSH goes through."`
	SSH        ssh        `json:"ssh,omitempty"`
	Vault      vault      `json:"vault,omitempty"`
	Kubespray  kubespray  `json:"kubespray,omitempty"`
	Kubernetes kubernetes `json:"kubernetes,omitempty" after:"toolchain" jsonschema_description:"The Kubernetes to install."`
	API        api        `json:"api,omitempty" jsonschema_description:"How the API server is reached."`
	Proxy      proxy      `json:"proxy,omitempty" jsonschema_description:"The proxy that the nodes download through."`
	Registries []registry `json:"registries,omitempty" after:"mirror" jsonschema_description:"The mirrors, login and CA of each registry, for containerd and for charts."`
	Etcd       etcd       `json:"etcd,omitempty" jsonschema_description:"Where etcd keeps its data."`
	Cloud      cloud      `json:"cloud,omitempty" jsonschema_description:"Where the cluster runs, and its cloud controller and storage."`
	Addons     []addon    `json:"addons,omitempty"`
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
	Labels         labels    `json:"labels,omitempty" jsonschema_description:"The labels of its node."`
	Taints         []string  `json:"taints,omitempty" jsonschema_description:"The taints of its node, each as KEY=VALUE:EFFECT or KEY:EFFECT."`
	Groups         []string  `json:"groups,omitempty" jsonschema_description:"Further Ansible groups, for group_vars and addons."`
	Vars           variables `json:"vars,omitempty" jsonschema_description:"Ansible variables of this host."`
}

type bastion struct {
	Address string `json:"address" jsonschema_description:"Where SSH connects."`
	User    string `json:"user,omitempty" jsonschema_description:"The SSH user."`
	Port    port   `json:"port,omitempty" jsonschema_description:"The SSH port."`
	Key     path   `json:"key,omitempty" jsonschema_description:"The file of the private SSH key."`
}

type ssh struct {
	Port           port   `json:"port,omitempty" after:"user" jsonschema_description:"The SSH port."`
	Password       secret `json:"password,omitempty" after:"key" jsonschema_description:"The SSH password, best as ${VAR}. It needs sshpass."`
	BecomePassword secret `json:"becomePassword,omitempty" jsonschema_description:"The sudo password, best as ${VAR}."`
}

type vault struct {
	Password secret `json:"password,omitempty" jsonschema_description:"The vault's password, best as ${VAR}."`
}

type kubespray struct {
	Vars variables `json:"vars,omitempty" after:"skipLevers" jsonschema_description:"Any kubespray variable. These override the inventory, and -e overrides them."`
}

type kubernetes struct {
	Version      string `json:"version,omitempty" jsonschema_description:"Three numbers, such as 1.34.3. The default is the kubespray release's."`
	CgroupDriver string `json:"cgroupDriver,omitempty" jsonschema:"enum=cgroupfs,enum=systemd" jsonschema_description:"The cgroup driver of the kubelet and containerd, which cannot change later. The default is cgroupfs."`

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

// addon may also be written as its name alone.
type addon struct {
	Name   string    `json:"name" jsonschema_description:"The addon's name."`
	Values variables `json:"values,omitempty" jsonschema_description:"Values for the addon's charts, and variables for its playbook."`

	ValuesFile path          `json:"valuesFile,omitempty" jsonschema_description:"A file of chart values, which values is laid over."`
	PatchFile  path          `json:"patchFile,omitempty" jsonschema_description:"A file of patches for the objects of its manifests."`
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
	Timeout    time.Duration `json:"timeout,omitempty" jsonschema_description:"The timeout of each wait for it."`
}
