package kata

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/helm"
)

// values returns what the chart is given, from what the release was last given.
func (in Installation) values(last map[string]any) map[string]any {
	kept := maps.Clone(last)
	maps.DeleteFunc(kept, func(key string, _ any) bool {
		if key == "shims" || key == "defaultShim" {
			return !in.KeepShims
		}
		return in.UserValues != nil
	})
	return helm.Merge(helm.Merge(ownValues(in.Shims), kept), in.UserValues)
}

func ownValues(shims []string) map[string]any {
	enabled := map[string]any{"disableAll": true}
	for _, shim := range shims {
		enabled[shim] = map[string]any{"enabled": true}
	}
	// The default must be an enabled shim, and qemu runs on every architecture.
	preferred := shims[max(0, slices.IndexFunc(shims, func(shim string) bool { return shim == "qemu" || shim == "qemu-runtime-rs" }))]
	return map[string]any{
		// The chart's default has changed between versions, and an upgrade cannot switch.
		"deploymentMode": "daemonset",
		"shims":          enabled,
		"defaultShim":    map[string]any{"amd64": preferred, "arm64": preferred, "s390x": preferred, "ppc64le": preferred},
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
