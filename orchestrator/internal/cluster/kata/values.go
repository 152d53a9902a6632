package kata

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/helm"
)

// The chart installs through a DaemonSet, or through a Job on each node.
const modeKey, daemonSetMode = "deploymentMode", "daemonset"

// prepare returns the chart and what it is given, from what the release was last given.
func (in Installation) prepare(release *helm.Release) (*helm.Chart, map[string]any, error) {
	installed, last := release.Last()
	chart, err := in.Chart(installed)
	if err != nil {
		return nil, nil, err
	}
	values := in.values(chart, installed, last)
	if in.SystemdDriver {
		values, err = confineVMs(values, last, in.Shims)
	}
	return chart, values, err
}

func (in Installation) values(chart, installed *helm.Chart, last map[string]any) map[string]any {
	own := ownValues(in.Shims)
	// It is always spelled out: the chart's default differs between versions, and a release cannot switch.
	switch {
	case installed != nil:
		own[modeKey] = mode(installed, last)
	case in.NeedsDaemonSet:
		own[modeKey] = daemonSetMode
	default:
		own[modeKey] = mode(chart, nil)
	}
	kept := maps.Clone(last)
	maps.DeleteFunc(kept, func(key string, _ any) bool {
		if key == "shims" || key == "defaultShim" {
			return !in.KeepShims
		}
		return in.UserValues != nil
	})
	return helm.Merge(helm.Merge(own, kept), in.UserValues)
}

func mode(chart *helm.Chart, values map[string]any) string {
	given, _ := values[modeKey].(string)
	usual, _ := chart.Values[modeKey].(string)
	return cmp.Or(given, usual, daemonSetMode)
}

func ownValues(shims []string) map[string]any {
	enabled := map[string]any{"disableAll": true}
	for _, shim := range shims {
		enabled[shim] = map[string]any{"enabled": true}
	}
	// The default must be an enabled shim, and qemu runs on every architecture.
	preferred := shims[max(0, slices.IndexFunc(shims, func(shim string) bool { return shim == "qemu" || shim == "qemu-runtime-rs" }))]
	return map[string]any{
		"shims":       enabled,
		"defaultShim": map[string]any{"amd64": preferred, "arm64": preferred, "s390x": preferred, "ppc64le": preferred},
		// Only confidential shims need a snapshotter of their own.
		"snapshotter":            map[string]any{"setup": []any{}},
		"node-feature-discovery": map[string]any{"enabled": false},
	}
}

// CheckShims refuses a shim that the chart does not have.
func CheckShims(chart *helm.Chart, shims []string) error {
	offered, _ := chart.Values["shims"].(map[string]any)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(offered)), func(name string) bool { return name == "disableAll" })
	if len(names) == 0 {
		return fmt.Errorf("the chart %s %s lists no shims\nUse kata-deploy 3.23.0 or later", chart.Name(), chart.Metadata.Version)
	}
	for _, shim := range shims {
		if !slices.Contains(names, shim) {
			return fmt.Errorf("the chart has no shim %q\nSet --kata-shims, and KATA_WEBHOOK_RUNTIMECLASS after its \"kata-\", to one of: %s", shim, strings.Join(names, ", "))
		}
	}
	return nil
}
