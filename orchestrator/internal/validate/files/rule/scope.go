package rule

import "kud/inventory"

// Scope picks the hosts on which kubespray acts on what a rule reads. A host
// that only runs etcd does not see the variables of k8s_cluster.
type Scope func(*Host) bool

// EveryHost includes those that only run etcd.
func EveryHost(*Host) bool { return true }

// Nodes run a kubelet.
func Nodes(h *Host) bool { return h.Is(inventory.ControlPlane) || h.Is(inventory.Worker) }

// ControlPlanes run an API server.
func ControlPlanes(h *Host) bool { return h.Is(inventory.ControlPlane) }

// FirstControlPlane is where kubespray installs applications.
func FirstControlPlane(h *Host) bool { return h.First && ControlPlanes(h) }

// OnRuntime picks the nodes that have a container runtime.
func OnRuntime(name string) func(*Host) bool {
	return func(h *Host) bool { return Nodes(h) && h.Get("container_manager").Is(name) }
}

// When picks the nodes on which a variable is true.
func When(flag string) func(*Host) bool {
	return func(h *Host) bool { return Nodes(h) && h.Get(flag).On() }
}

// OnPlugin picks the nodes that have a network plugin.
func OnPlugin(name string) func(*Host) bool {
	return func(h *Host) bool { return Nodes(h) && h.Plugin().Is(name) }
}
