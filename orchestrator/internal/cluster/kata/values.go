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
	values, err := in.values(installed, last)
	return chart, values, err
}

func (in Installation) values(installed *helm.Chart, last map[string]any) (map[string]any, error) {
	kept := maps.Clone(last)
	maps.DeleteFunc(kept, func(key string, _ any) bool {
		if key == "shims" || key == "defaultShim" {
			return !in.KeepShims
		}
		return in.UserValues != nil
	})
	values := helm.Merge(helm.Merge(ownValues(in.Shims), kept), in.UserValues)
	if installed != nil {
		had := mode(installed, last)
		if asked, given := in.UserValues[modeKey]; given && asked != had {
			return nil, fmt.Errorf("the release has %s: %s, and cannot switch to %v\n"+
				"Take that key out of Kata's values. Or stop the Kata pods, run `helm uninstall -n %s %s`, and apply again", modeKey, had, asked, namespace, releaseName)
		}
		values[modeKey] = had
	}
	return confineVMs(values, last, in.Shims, in.SystemdDriver)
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
		// The chart's jobs miss a node that joins later, fail on one without KVM, and need an image that older bundles lack.
		modeKey:       daemonSetMode,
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
