package kube

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// LacksKind reports whether an object is in one of Kubernetes' own APIs, which has no such kind as far as kud knows.
func LacksKind(ref manifest.Ref) bool {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	return scheme.Scheme.IsVersionRegistered(kind.GroupVersion()) && !scheme.Scheme.Recognizes(kind)
}
