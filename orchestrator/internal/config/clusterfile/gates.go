package clusterfile

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
)

type gates map[string]bool

type component struct {
	FeatureGates gates `json:"featureGates,omitempty" jsonschema_description:"Its feature gates, laid over those of all components."`
}

var gateName = regexp.MustCompile(`^\w{1,128}$`)

func (r *reader) gates(node *yaml.Node, parent string) gates {
	all := gates{}
	for _, e := range r.entries(node) {
		if !gateName.MatchString(e.key) {
			r.refuse(e.line, fmt.Sprintf("%s in %s is no name of a feature gate", describeKey(e.key), parent), "Write NAME: true or NAME: false.")
			continue
		}
		var on bool
		r.decode(e, join(parent, e.key), nil, reflect.ValueOf(&on).Elem())
		all[e.key] = on
	}
	return all
}

func (r *reader) listGates(doc kubernetes) (listed []config.Gate) {
	sections := map[string]gates{
		"": doc.FeatureGates, config.APIServer: doc.APIServer.FeatureGates, config.ControllerManager: doc.ControllerManager.FeatureGates,
		config.Scheduler: doc.Scheduler.FeatureGates, config.Kubelet: doc.Kubelet.FeatureGates, config.KubeProxy: doc.KubeProxy.FeatureGates,
	}
	for _, component := range slices.Sorted(maps.Keys(sections)) {
		for _, name := range slices.Sorted(maps.Keys(sections[component])) {
			gate := config.Gate{Component: component, Name: name, On: sections[component][name], File: r.path}
			gate.Line = r.lines[join(gate.Key(), name)]
			listed = append(listed, gate)
		}
	}
	return listed
}
