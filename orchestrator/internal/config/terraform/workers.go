package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubernetes/manifest"
)

// MachineDeployment is the kind that machine-controller makes machines from.
var MachineDeployment = manifest.Ref{APIVersion: "cluster.k8s.io/v1alpha1", Kind: "MachineDeployment", Namespace: "kube-system"}

var (
	// setName is a label's value too.
	setName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$`)
	// machineFields are for machine-controller, which refuses any other. metadataFields go elsewhere in the object.
	machineFields  = strings.Fields(`cloudProviderSpec operatingSystem operatingSystemSpec sshPublicKeys network overwriteCloudConfig`)
	metadataFields = strings.Fields(`labels annotations nodeAnnotations machineAnnotations machineObjectAnnotations`)
)

func (r *reader) readWorkers(output value) {
	sets := output.members()
	for _, name := range sets.names() {
		at := sets.get(name)
		if !setName.MatchString(name) {
			at.refuse("is no name for a MachineDeployment", "Use up to 63 lower-case letters, digits, hyphens and dots.")
		}
		fields := at.fields("name", "replicas", "providerSpec")
		spec := fields.get("providerSpec").fields(slices.Concat(machineFields, metadataFields, []string{"taints"})...)
		if fields.get("replicas").unset() || !spec.get("cloudProviderSpec").is("{") {
			at.refuse("lacks replicas or providerSpec.cloudProviderSpec", "Give it both.")
		}
		set := config.WorkerSet{Name: name, Replicas: fields.get("replicas").number(math.MaxInt32), ProviderSpec: map[string]any{},
			Place: r.name}
		if line := at.line(); line > 0 {
			set.Place = fmt.Sprintf("%s:%d", r.name, line)
		}
		for key, field := range spec.byName {
			if slices.Contains(metadataFields, key) {
				set.ProviderSpec[key] = field.texts()
			} else if !field.unset() || key == "cloudProviderSpec" {
				set.ProviderSpec[key] = field.decoded()
			}
		}
		r.cfg.Terraform.Workers = append(r.cfg.Terraform.Workers, set)
	}
}

func (v value) decoded() (content any) {
	decoder := json.NewDecoder(bytes.NewReader(v.raw))
	decoder.UseNumber()
	_ = decoder.Decode(&content) // it is known to be valid
	return content
}

// Cluster is what a MachineDeployment needs to know of its cluster.
type Cluster struct {
	Name, Provider, Version string
}

// Deployment returns a worker set's MachineDeployment, in the form that KubeOne gives it.
func Deployment(set config.WorkerSet, cluster Cluster) manifest.Object {
	metadata := func(keys ...string) map[string]string {
		merged := map[string]string{}
		for _, key := range keys {
			texts, _ := set.ProviderSpec[key].(map[string]string)
			maps.Copy(merged, texts)
		}
		return merged
	}
	selector, labels := map[string]string{"workerset": set.Name}, metadata("labels")
	maps.Copy(labels, selector)
	machine := map[string]any{
		"metadata":     map[string]any{"labels": labels, "annotations": metadata("machineAnnotations", "nodeAnnotations")},
		"versions":     map[string]any{"kubelet": strings.TrimPrefix(cluster.Version, "v")},
		"providerSpec": map[string]any{"value": providerSpec(set, cluster)},
	}
	if taints, given := set.ProviderSpec["taints"]; given {
		machine["taints"] = taints
	}
	update := map[string]any{"maxSurge": 1, "maxUnavailable": 0}
	if _, static := set.ProviderSpec["network"]; static {
		// Two machines cannot have its one address.
		update = map[string]any{"maxSurge": 0, "maxUnavailable": 1}
	}
	ref := MachineDeployment
	ref.Name = set.Name
	return manifest.Object{Ref: ref, Place: set.Place, Content: map[string]any{
		"apiVersion": ref.APIVersion, "kind": ref.Kind,
		"metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace, "annotations": metadata("annotations")},
		"spec": map[string]any{
			"replicas": set.Replicas,
			"selector": map[string]any{"matchLabels": selector},
			"strategy": map[string]any{"type": "RollingUpdate", "rollingUpdate": update},
			"template": map[string]any{
				"metadata": map[string]any{"labels": labels, "annotations": metadata("machineObjectAnnotations")},
				"spec":     machine,
			},
		},
	}}
}

func providerSpec(set config.WorkerSet, cluster Cluster) map[string]any {
	spec := maps.Clone(set.ProviderSpec)
	maps.DeleteFunc(spec, func(key string, _ any) bool { return !slices.Contains(machineFields, key) })
	spec["cloudProvider"] = cluster.Provider
	switch cluster.Provider {
	case "vmwareCloudDirector":
		spec["cloudProvider"] = "vmware-cloud-director"
	case "aws":
		// The cloud controller knows its instances by this tag.
		cloud, _ := spec["cloudProviderSpec"].(map[string]any)
		own, _ := cloud["tags"].(map[string]any)
		tags := map[string]any{"kubernetes.io/cluster/" + cluster.Name: "shared"}
		maps.Copy(tags, own)
		cloud = maps.Clone(cloud)
		cloud["tags"], spec["cloudProviderSpec"] = tags, cloud
	}
	return spec
}
