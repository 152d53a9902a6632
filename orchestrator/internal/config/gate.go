package config

import "strconv"

// The components that take feature gates, by their keys in cluster.yaml.
const (
	APIServer         = "apiServer"
	ControllerManager = "controllerManager"
	Scheduler         = "scheduler"
	Kubelet           = "kubelet"
	KubeProxy         = "kubeProxy"
)

// GateLists holds kubespray's variable for each component, and under "" that for all.
// In kubespray, a component's list replaces the common one.
var GateLists = map[string]string{
	"": "kube_feature_gates", APIServer: "kube_apiserver_feature_gates", ControllerManager: "kube_controller_feature_gates",
	Scheduler: "kube_scheduler_feature_gates", Kubelet: "kubelet_feature_gates", KubeProxy: "kube_proxy_feature_gates",
}

// Gate is a feature gate of cluster.yaml.
type Gate struct {
	// Component is empty for a gate of all.
	Component string
	Name      string
	On        bool
	File      string
	Line      int
}

// Key returns the key of cluster.yaml that the gate stands under.
func (g Gate) Key() string {
	if g.Component == "" {
		return "kubernetes.featureGates"
	}
	return "kubernetes." + g.Component + ".featureGates"
}

func (g Gate) String() string { return g.Name + "=" + strconv.FormatBool(g.On) }
