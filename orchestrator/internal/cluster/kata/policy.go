package kata

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A namespace with this label and value is left alone by the webhook.
const (
	SkipLabel = "kud/kata-webhook"
	SkipValue = "skip"
)

const (
	policyName = "kud-kata-webhook"
	// lifetimeLabel lets a run with no state tell a leftover from a webhook that is meant to stay.
	lifetimeLabel   = "kud/lifetime"
	temporary       = "temporary"
	permanent       = "permanent"
	classAnnotation = "kud/runtime-class"
	heldAnnotation  = "kud/held"
)

// exemptNamespaces are those of kubespray's own addons, and those that KUD's
// webhook left alone. Every namespace that starts with "kube-" is exempt too.
var exemptNamespaces = []string{
	"argocd", "calico-apiserver", "calico-system", "cert-manager", "ingress-nginx", "local-path-storage", "metallb-system",
	"node-feature-discovery", "rook-ceph", "rook-ceph-system", "scheduler-plugins", "sonobuoy",
}

// A VM would cut these pods off from the node that they are there to reach.
var podConditions = [][2]string{
	{"not-system", `!request.namespace.startsWith("kube-")`},
	{"no-class", `!has(object.spec.runtimeClassName)`},
	{"no-host-network", `!has(object.spec.hostNetwork) || !object.spec.hostNetwork`},
	{"not-static", `!has(object.metadata.annotations) || !("kubernetes.io/config.mirror" in object.metadata.annotations)`},
	{"not-privileged", `!object.spec.containers.exists(c, ` + privileged + `)`},
	{"init-not-privileged", `!has(object.spec.initContainers) || !object.spec.initContainers.exists(c, ` + privileged + `)`},
}

const privileged = `has(c.securityContext) && has(c.securityContext.privileged) && c.securityContext.privileged`

// settings are what varies in the webhook.
type settings struct {
	class    string
	lifetime string
	// only, when set, confines the webhook to these namespaces.
	only []string
}

type object = map[string]any

func (s settings) policy(apiVersion string) *unstructured.Unstructured {
	const nameLabel = "kubernetes.io/metadata.name"
	namespaces := []any{
		object{"key": SkipLabel, "operator": "NotIn", "values": []string{SkipValue}},
		object{"key": nameLabel, "operator": "NotIn", "values": slices.Clone(exemptNamespaces)},
	}
	annotations := map[string]string{classAnnotation: s.class}
	if s.only != nil {
		namespaces = append(namespaces, object{"key": nameLabel, "operator": "In", "values": s.only})
		annotations[heldAnnotation] = "true"
	}
	var conditions []any
	for _, condition := range podConditions {
		conditions = append(conditions, object{"name": condition[0], "expression": condition[1]})
	}
	policy := s.object(apiVersion, "MutatingAdmissionPolicy", object{
		// KUD's webhook failed open, and pods then ran without a VM in silence.
		"failurePolicy":      "Fail",
		"reinvocationPolicy": "IfNeeded",
		"matchConditions":    conditions,
		"matchConstraints": object{
			"namespaceSelector": object{"matchExpressions": namespaces},
			"resourceRules": []any{object{
				"apiGroups": []string{""}, "apiVersions": []string{"v1"}, "operations": []string{"CREATE"}, "resources": []string{"pods"},
			}},
		},
		"mutations": []any{object{
			"patchType": "JSONPatch",
			"jsonPatch": object{"expression": fmt.Sprintf(`[JSONPatch{op: "add", path: "/spec/runtimeClassName", value: %q}]`, s.class)},
		}},
	})
	policy.SetAnnotations(annotations)
	return policy
}

func (s settings) binding(apiVersion string) *unstructured.Unstructured {
	return s.object(apiVersion, "MutatingAdmissionPolicyBinding", object{"policyName": policyName})
}

func (s settings) object(apiVersion, kind string, spec object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{
		"apiVersion": apiVersion, "kind": kind, "spec": spec,
		"metadata": object{"name": policyName, "labels": object{lifetimeLabel: s.lifetime}},
	}}
}
