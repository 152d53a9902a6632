package clusterfile

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
)

type gates map[string]bool

type component struct {
	FeatureGates gates `json:"featureGates,omitempty" jsonschema_description:"Its feature gates, laid over those of all components."`
}

var gateName = regexp.MustCompile(`^\w{1,128}$`)

func (r *reader) gates(node *yaml.Node, parent string) gates {
	all := gates{}
	for _, e := range r.Entries(node) {
		if !gateName.MatchString(e.Key) {
			r.Reject(e.Line, fmt.Sprintf("%s in %s is no name of a feature gate", strictyaml.DescribeKey(e.Key), parent),
				"Write NAME: true or NAME: false.")
			continue
		}
		var on bool
		r.Decode(e, strictyaml.Join(parent, e.Key), nil, reflect.ValueOf(&on).Elem())
		all[e.Key] = on
	}
	return all
}

func (r *reader) listGates(doc kubernetes) (listed []config.Gate) {
	sections := map[string]gates{
		"": doc.FeatureGates, config.APIServer: doc.APIServer.FeatureGates, config.ControllerManager: doc.ControllerManager.FeatureGates,
		config.Scheduler: doc.Scheduler.FeatureGates, config.Kubelet: doc.Kubelet.FeatureGates,
		config.KubeProxy: doc.KubeProxy.FeatureGates,
	}
	for _, component := range slices.Sorted(maps.Keys(sections)) {
		for _, name := range slices.Sorted(maps.Keys(sections[component])) {
			gate := config.Gate{Component: component, Name: name, On: sections[component][name], File: r.Path}
			gate.Line = r.Lines[strictyaml.Join(gate.Key(), name)]
			listed = append(listed, gate)
		}
	}
	return listed
}
