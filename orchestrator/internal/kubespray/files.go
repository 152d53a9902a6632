package kubespray

import (
	"path"
	"slices"
	"strings"
)

// The files whose content kud reads.
const (
	KubeadmConfig = "/etc/kubernetes/kubeadm-config.yaml"
	KubeletConfig = "/etc/kubernetes/kubelet-config.yaml"
	KubeletFlags  = "/etc/kubernetes/kubelet.env"
	KubeletLogin  = "/etc/kubernetes/kubelet.conf"
	Manifests     = "/etc/kubernetes/manifests/"
)

// CoreFiles are those that every release writes. They count as managed also where kud cannot render the templates.
var CoreFiles = []string{
	KubeadmConfig, KubeletConfig, KubeletFlags, "/etc/containerd/config.toml", "/etc/etcd.env",
	"/etc/systemd/system/kubelet.service", "/etc/systemd/system/containerd.service", "/etc/systemd/system/etcd.service",
}

// IsTransient reports whether a file serves only the run that writes it, such as one with a token for joining.
func IsTransient(file string) bool {
	names := []string{
		"kubeadm-client.conf", "kubeadm-controlplane.yaml", "kubeadm-images.yaml", "kubeadm-cert-controlplane.conf",
		"cluster-info-discovery-kubeconfig.yaml", "openssl.conf",
	}
	return slices.Contains(names, path.Base(file)) || strings.HasPrefix(file, "/tmp/")
}

// HoldsKeys reports whether a file has the keys of the stored Secrets. kubespray keeps those that it finds there, so an edit is no
// drift, and putting older ones back would lose data.
func HoldsKeys(file string) bool { return path.Base(file) == "secrets_encryption.yaml" }

// IsKubeadmInput reports whether the static pods of the control plane, or kube-proxy's settings, are made from a file.
func IsKubeadmInput(file string) bool {
	return file == KubeadmConfig || path.Base(path.Dir(file)) == "patches"
}

// IsSettingByPresence reports whether a file takes effect for as long as it is there. kubespray never removes one.
func IsSettingByPresence(file string) bool {
	return path.Base(file) == "hosts.toml" || path.Base(file) == "http-proxy.conf"
}

// readers holds the component that reads a file as it starts, by the start of the file's path. The first that fits counts.
var readers = [][2]string{
	{"/etc/kubernetes/kubelet", "kubelet"}, {"/etc/systemd/system/kubelet.service", "kubelet"},
	{"/etc/containerd/certs.d/", ""}, // read at each pull
	{"/etc/containerd/", "containerd"}, {"/etc/systemd/system/containerd.service", "containerd"},
	{"/etc/crio/", "crio"}, {"/etc/containers/", "crio"}, {"/etc/systemd/system/crio.service", "crio"},
	{"/etc/docker/", "docker"}, {"/etc/systemd/system/docker.service", "docker"}, {"/etc/systemd/system/cri-dockerd.", "cri-dockerd"},
	{"/etc/etcd.env", "etcd"}, {"/etc/systemd/system/etcd.service", "etcd"},
	{"/etc/etcd-events.env", "etcd-events"}, {"/etc/systemd/system/etcd-events.service", "etcd-events"},
	{"/etc/nginx/nginx.conf", "nginx-proxy"}, {"/etc/haproxy/haproxy.cfg", "haproxy"},
}

// ReaderOf returns the service or static pod that must restart for a file, or "". The control plane's own say which files they read.
func ReaderOf(file string) string {
	if name, isPod := strings.CutPrefix(file, Manifests); isPod {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	for _, reader := range readers {
		if strings.HasPrefix(file, reader[0]) {
			return reader[1]
		}
	}
	return ""
}

// RunningResults returns what kubespray's probes register on a host of a running cluster.
func RunningResults() map[string]any {
	exists := map[string]any{"stat": map[string]any{"exists": true}}
	healthy := map[string]any{"rc": 0}
	return map[string]any{
		"kubeadm_already_run": exists, "kubelet_conf": exists,
		"etcd_cluster_is_healthy": healthy, "etcd_events_cluster_is_healthy": healthy,
		"etcd_member_in_cluster": healthy, "etcd_events_member_in_cluster": healthy,
	}
}
