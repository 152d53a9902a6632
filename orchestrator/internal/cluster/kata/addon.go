package kata

import "kud/orchestrator/internal/addon"

// AsAddon describes a first installation from a chart, for those who only need to know what it fetches.
func AsAddon(chart addon.Part, shims []string, valuesFile string) addon.Addon {
	chart.Release, chart.Values = releaseName, ownValues(shims)
	return addon.Addon{Name: releaseName, Descriptor: addon.Descriptor{Namespace: namespace, Install: []addon.Part{chart}}, ValuesFile: valuesFile}
}
