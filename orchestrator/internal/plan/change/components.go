package change

import (
	"errors"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
)

// ComponentSettings names the comparison of the components with their settings, for --skip-check.
const ComponentSettings = "component-settings"

// PendingSettings returns the components that do not run with their settings. The error is about those that cannot be compared.
func PendingSettings(hosts *inventory.Inventory, mode component.ProxyMode,
	reports map[string]component.Report) (pending []component.Difference, unknown error) {
	var source component.Report
	for _, host := range hosts.Names(inventory.ControlPlane) {
		if !component.OfControlPlane(reports[host]) {
			continue
		}
		differences, err := component.CompareControlPlane(host, reports[host])
		if pending, unknown = append(pending, differences...), errors.Join(unknown, err); source == nil && err == nil {
			source = reports[host]
		}
	}
	proxy, err := component.CompareProxy(mode, source, hosts.Names(inventory.ControlPlane, inventory.Worker), reports)
	if errors.Is(err, component.ErrNoAPI) {
		return pending, unknown // other checks tell of that
	}
	return append(pending, proxy.Differences()...), errors.Join(unknown, err)
}

// findPendingSettings shows what earlier runs or an edit have left, before this run changes anything.
func findPendingSettings(in *input.Input, set *vars.Set, found *finding.Findings) []component.Difference {
	if !in.Observed.Complete() || in.Config.Waived(ComponentSettings) {
		return nil
	}
	pending, unknown := PendingSettings(in.Inventory, set.ProxyMode(), in.Observed.Reports)
	if unknown != nil {
		found.Add(finding.Warning, ComponentSettings, "kud cannot tell whether the control plane runs with its settings: "+unknown.Error(),
			"`kud apply --from kubespray` writes them again.")
	}
	return pending
}
