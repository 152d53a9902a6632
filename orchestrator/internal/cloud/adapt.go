package cloud

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"kud/orchestrator/internal/kubernetes/manifest"
)

const (
	podLabel        = "kud/cloud"
	stampAnnotation = "kud/credentials"
	controlPlane    = "node-role.kubernetes.io/control-plane"
)

// Live is what only the cluster knows.
type Live struct {
	// Stamp changes with the Secrets.
	Stamp   string
	APIPort int
}

// Selector selects a component's pods.
func Selector(name string) string { return podLabel + "=" + path.Base(name) }

// Adapt changes an object of the component in place.
func (s Setup) Adapt(object manifest.Object, live Live) {
	switch path.Dir(object.APIVersion) + "/" + object.Kind {
	case "rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding":
		// Manifests that are written for kustomize leave this to it.
		for _, subject := range items(object.Content, "subjects") {
			if subject["kind"] == "ServiceAccount" && subject["namespace"] == nil &&
				(object.Kind != "RoleBinding" || object.Namespace == s.Namespace) {
				subject["namespace"] = s.Namespace
			}
		}
	case "apps/Deployment", "apps/DaemonSet", "apps/StatefulSet":
		// Few programs read their credentials twice, so new ones need new pods.
		within(object.Content, "spec", "template", "metadata", "annotations")[stampAnnotation] = live.Stamp
		fallthrough
	case "batch/Job":
		within(object.Content, "spec", "template", "metadata", "labels")[podLabel] = path.Base(s.Name)
		if s.Bootstrap {
			bootstrap(object, live.APIPort)
		}
	}
	// A new pod cannot have the host's ports while the old one does.
	if object.Kind == "Deployment" && within(object.Content, "spec", "template", "spec")["hostNetwork"] == true {
		if strategy := within(object.Content, "spec", "strategy"); strategy["type"] != "Recreate" {
			strategy["rollingUpdate"] = map[string]any{"maxSurge": 0, "maxUnavailable": 1}
		}
	}
}

// bootstrap frees a controller from all that waits for it: untainted nodes, the pod network, the cluster's DNS and its services.
func bootstrap(workload manifest.Object, apiPort int) {
	spec := within(workload.Content, "spec")
	pod := within(spec, "template", "spec")
	pod["hostNetwork"] = true
	if pod["dnsPolicy"] != "None" {
		pod["dnsPolicy"] = "Default"
	}
	for _, taint := range []string{Taint, controlPlane, "node.kubernetes.io/not-ready"} {
		if !slices.ContainsFunc(items(pod, "tolerations"), func(t map[string]any) bool {
			return t["key"] == taint && t["effect"] == "NoSchedule" && t["operator"] == "Exists"
		}) {
			add(pod, "tolerations", Toleration(taint))
		}
	}

	selector := within(pod, "nodeSelector")
	if workload.Kind == "Deployment" {
		affinity, _ := pod["affinity"].(map[string]any)
		if single := spec["replicas"] == nil || fmt.Sprint(spec["replicas"]) == "1"; single && len(selector) == 0 &&
			affinity["nodeAffinity"] == nil {
			selector[controlPlane] = ""
		}
	}
	if _, besideAPIServer := selector[controlPlane]; !besideAPIServer {
		return
	}
	for _, container := range slices.Concat(items(pod, "initContainers"), items(pod, "containers")) {
		if !slices.ContainsFunc(items(container, "env"), func(v map[string]any) bool { return v["name"] == "KUBERNETES_SERVICE_HOST" }) {
			add(container, "env", map[string]any{"name": "KUBERNETES_SERVICE_HOST",
				"valueFrom": map[string]any{"fieldRef": map[string]any{"fieldPath": "status.hostIP"}}})
			add(container, "env", map[string]any{"name": "KUBERNETES_SERVICE_PORT", "value": strconv.Itoa(apiPort)})
		}
	}
}

// Toleration admits a pod to the nodes that a taint keeps new pods from.
func Toleration(taint string) map[string]any {
	return map[string]any{"key": taint, "operator": "Exists", "effect": "NoSchedule"}
}

// within returns the map at a path, which it makes if need be.
func within(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		inner, isMap := object[key].(map[string]any)
		if !isMap {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	return object
}

func items(object map[string]any, key string) (found []map[string]any) {
	list, _ := object[key].([]any)
	for _, item := range list {
		if item, isMap := item.(map[string]any); isMap {
			found = append(found, item)
		}
	}
	return found
}

func add(object map[string]any, key string, item map[string]any) {
	list, _ := object[key].([]any)
	object[key] = append(list, item)
}
