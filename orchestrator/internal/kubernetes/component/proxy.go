package component

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// ProxyFile is the key of kube-proxy's settings in its ConfigMap.
const ProxyFile = "config.conf"

// ProxyMode says whether a cluster is to have kube-proxy.
type ProxyMode int

// The modes.
const (
	// ProxyOptional is for a cluster whose network plugin may take its place.
	ProxyOptional ProxyMode = iota
	ProxyRequired
	ProxyRemoved
)

// ErrNoAPI says that the cluster's own kube-proxy objects could not be read.
var ErrNoAPI = errors.New("the API server does not answer")

// ProxyState is what kube-proxy is to have, and how the cluster differs from that.
type ProxyState struct {
	// Objects are all that kubeadm would create for it.
	Objects       []manifest.Object
	Config, Image string
	// StoredConfig and StoredImage are what the cluster has.
	StoredConfig, StoredImage string
	// Missing and Unwanted are about its ConfigMap and DaemonSet.
	Missing, Unwanted bool
	// Settings names the keys in which those differ.
	Settings []string
	// Stale lists the hosts whose process was started with another file than the ConfigMap has.
	Stale []string
	// Absent lists the hosts that run none.
	Absent []string
}

// Differences returns nothing for a kube-proxy that runs with its settings.
func (p ProxyState) Differences() []Difference {
	settings := p.Settings
	switch {
	case p.Missing:
		settings = []string{"its DaemonSet or ConfigMap is gone"}
	case p.Unwanted:
		settings = []string{"kube_proxy_remove"}
	case len(settings) == 0 && len(p.Stale) > 0:
		settings = []string{fmt.Sprintf("%s, on %s", ProxyFile, p.Stale[0])}
	case len(settings) == 0:
		return nil
	}
	return []Difference{{Component: Proxy, Settings: settings}}
}

// proxyObjects is what matters of kube-proxy's ConfigMap and DaemonSet. A part is empty if its object is not there.
type proxyObjects struct{ config, image string }

type proxyObject struct {
	Kind  string
	Data  map[string]string
	Spec  struct{ Template struct{ Spec podSpec } }
	Items []proxyObject
}

func (p *proxyObjects) add(object proxyObject) {
	if containers := object.Spec.Template.Spec.Containers; object.Kind == "DaemonSet" && len(containers) > 0 {
		p.image = containers[0].Image
	} else if object.Kind == "ConfigMap" {
		p.config = object.Data[ProxyFile]
	}
	for _, item := range object.Items {
		p.add(item)
	}
}

func parseProxyObjects(text string) (objects proxyObjects, err error) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		var object proxyObject
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			return objects, err
		}
		objects.add(object)
	}
	return objects, nil
}

// CompareProxy takes the settings from the report of a control-plane host, and the processes from those of the nodes.
func CompareProxy(mode ProxyMode, controlPlane Report, nodes []string, reports map[string]Report) (state ProxyState, err error) {
	if len(controlPlane["stored/"+Proxy]) == 0 {
		return state, ErrNoAPI
	}
	stored, err := parseProxyObjects(textOf(controlPlane, "stored/"+Proxy))
	if err != nil {
		return state, fmt.Errorf("the objects of kube-proxy: %w", err)
	}
	whole := stored.config != "" && stored.image != ""
	if mode == ProxyRemoved || (mode == ProxyOptional && !whole) {
		return ProxyState{Unwanted: mode == ProxyRemoved && stored.image != ""}, nil
	}
	text := textOf(controlPlane, "wanted/"+Proxy)
	wanted, err := parseProxyObjects(text)
	if err == nil {
		state.Objects, err = manifest.ParseRendered("kubeadm's kube-proxy", strings.NewReader(text))
	}
	if err != nil || wanted.config == "" {
		return state, errors.Join(errors.New("kubeadm gives no configuration of kube-proxy"), err)
	}
	state.Config, state.Image, state.Missing = wanted.config, wanted.image, !whole
	state.StoredConfig, state.StoredImage = stored.config, stored.image
	if state.Settings, err = differingProxyKeys(wanted.config, stored.config); err != nil {
		return state, err
	}
	if wanted.image != stored.image {
		state.Settings = append(state.Settings, "its image")
	}
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(stored.config)))
	for _, host := range nodes {
		switch running := textOf(reports[host], "running/"+Proxy); {
		case running == "":
			state.Absent = append(state.Absent, host)
		case running != digest || len(reports[host]["changed/"+Proxy]) > 0:
			state.Stale = append(state.Stale, host)
		}
	}
	return state, nil
}

func differingProxyKeys(wanted, stored string) ([]string, error) {
	var want, have map[string]any
	if err := yaml.Unmarshal([]byte(wanted), &want); err != nil {
		return nil, fmt.Errorf("kubeadm's configuration of kube-proxy: %w", err)
	}
	_ = yaml.Unmarshal([]byte(stored), &have) // then every key differs
	isEmpty := func(value any) bool { return value == nil || reflect.DeepEqual(value, map[string]any{}) }
	keys := differingKeys(want, have, func(a, b any) bool { return reflect.DeepEqual(a, b) || (isEmpty(a) && isEmpty(b)) })
	// It names the host that rendered the file. Each pod's own flag takes precedence.
	return slices.DeleteFunc(keys, func(key string) bool { return key == "hostnameOverride" }), nil
}
