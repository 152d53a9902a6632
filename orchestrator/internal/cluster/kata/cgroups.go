package kata

import (
	"fmt"
	"slices"

	"github.com/BurntSushi/toml"

	"kud/orchestrator/internal/driver/helm"
)

const confinedKey = "sandbox_cgroup_only"

// goShims are those of Kata's Go runtime, which leaves a VM outside its pod's cgroup.
var goShims = []string{"qemu", "clh"}

// confineVMs puts each VM into its pod's cgroup, unless the values say otherwise. Under systemd, the cgroup of a BestEffort
// pod would else lack the cpuset controller, and the kubelet would kill the pod, unless a pod of runc's happened to share its slice.
// A shim that is installed stays as it is.
func confineVMs(values, last map[string]any, shims []string, systemd bool) (map[string]any, error) {
	for _, shim := range shims {
		before, _ := dropIn(last, shim)
		wanted := runtimeOf(before)[confinedKey] == true || systemd && valuesOf(last, shim) == nil
		if !wanted || !slices.Contains(goShims, shim) {
			continue
		}
		settings, err := dropIn(values, shim)
		if err != nil {
			return nil, fmt.Errorf("shims.%s.dropIn in Kata's values is no TOML: %w\nCorrect it", shim, err)
		}
		if _, said := runtimeOf(settings)[confinedKey]; said {
			continue
		}
		text, err := toml.Marshal(helm.Merge(settings, map[string]any{"runtime": map[string]any{confinedKey: true}}))
		if err != nil {
			return nil, err
		}
		values = helm.Merge(values, map[string]any{"shims": map[string]any{shim: map[string]any{"dropIn": string(text)}}})
	}
	return values, nil
}

func valuesOf(values map[string]any, shim string) map[string]any {
	shims, _ := values["shims"].(map[string]any)
	own, _ := shims[shim].(map[string]any)
	return own
}

func dropIn(values map[string]any, shim string) (settings map[string]any, err error) {
	text, _ := valuesOf(values, shim)["dropIn"].(string)
	err = toml.Unmarshal([]byte(text), &settings)
	return settings, err
}

func runtimeOf(settings map[string]any) map[string]any {
	runtime, _ := settings["runtime"].(map[string]any)
	return runtime
}
