// Package gates judges feature gates by Kubernetes' own tables.
package gates

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files/rule"
)

// The minor versions for which gates.txt has every gate.
const oldestGateMinor, newestGateMinor = 31, 35

// KubeadmList holds kubeadm's own gates.
const KubeadmList = "kubeadm_feature_gates"

var (
	// flagGateLists are joined into one flag, so an item may hold several gates.
	flagGateLists = []string{"kube_apiserver_feature_gates", "kube_controller_feature_gates", "kube_scheduler_feature_gates"}
	// Lists are the variables that hold Kubernetes' gates.
	Lists = slices.Concat([]string{"kube_feature_gates", "kubelet_feature_gates", "kube_proxy_feature_gates"}, flagGateLists)
	// gatesOfKubeadm are those that its help lists in any of these versions.
	gatesOfKubeadm = []string{
		"ControlPlaneKubeletLocalMode", "EtcdLearnerMode", "NodeLocalCRISocket", "PublicKeysECDSA", "RootlessControlPlane",
		"WaitForAllControlPlaneComponents",
	}
)

// gate holds minor versions. Zero means that it does not apply.
type gate struct {
	added, removed, locked int
	lockedTo               string
}

//go:embed gates.txt
var gateTable string

var gates = sync.OnceValue(func() map[string]gate {
	all := map[string]gate{}
	for line := range strings.Lines(gateTable) {
		var name string
		var g gate
		if _, err := fmt.Sscan(line, &name, &g.added, &g.removed, &g.locked, &g.lockedTo); err == nil {
			all[name] = g
		} else if name != "#" {
			panic(fmt.Sprintf("gates.txt: %q: %v", line, err))
		}
	}
	return all
})

// Check judges each gate that a component on the host is given.
func Check(h *rule.Host) {
	// kud copies the common list into the API server's, and one report of an item is enough.
	seen := map[string]bool{}
	for _, gate := range h.Gates {
		seen[fmt.Sprint(false, gate.String())] = true
		if h.First {
			known := h.Faults.Len()
			checkGate(h, gate.Key(), gate.String())
			h.Faults.PlaceFrom(known, gate.File, gate.Line)
		}
	}
	checkGateDependencies(h)
	for _, list := range append(slices.Clone(Lists), KubeadmList) {
		if !rule.ControlPlanes(h) && list != "kube_feature_gates" && list != "kubelet_feature_gates" {
			continue
		}
		// Text in place of a list is a fault of its type.
		for _, item := range append(h.Own(list).Items(), h.Get(list).Items()...) {
			settings := []string{item.String()}
			if text, ok := item.Text(); ok && slices.Contains(flagGateLists, list) {
				settings = strings.Split(text, ",")
			} else if ok {
				settings = []string{text}
			}
			for _, setting := range settings {
				if key := fmt.Sprint(list == KubeadmList, setting); item.Known() && !seen[key] {
					seen[key] = true
					checkGate(h, list, setting)
				}
			}
		}
	}
}

func checkGate(h *rule.Host, list, setting string) {
	name, text, _ := strings.Cut(setting, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	on, err := strconv.ParseBool(text)
	if err != nil {
		h.Report(rule.Broken, list, fmt.Sprintf("%s holds %s, which sets no feature gate", list, setting),
			"Write each item as Name=true or Name=false.")
		return
	}
	// The API server names the component that a gate is for.
	name = strings.TrimPrefix(name, "kube:")
	g, known := gates()[name]
	switch ofKubeadm := slices.Contains(gatesOfKubeadm, name); {
	case list == KubeadmList && known:
		h.Report(rule.Fatal, list, fmt.Sprintf("%s is a gate of Kubernetes, and not of kubeadm", name), "Move it to kube_feature_gates.")
	case list == KubeadmList && !ofKubeadm:
		h.Report(rule.Doubtful, list, fmt.Sprintf("kud knows no feature gate %s of kubeadm", name),
			rule.Suggest(name, gatesOfKubeadm, "kubeadm stops at one that it does not know."))
	case list == KubeadmList:
	case ofKubeadm:
		h.Report(rule.Fatal, list, fmt.Sprintf("%s is a gate of kubeadm, and not of Kubernetes", name), "Move it to "+KubeadmList+".")
	default:
		judgeGate(h, list, name, on, g, known)
	}
}

func judgeGate(h *rule.Host, list, name string, on bool, g gate, known bool) {
	const stops = "A component that is given it does not start."
	minor := h.KubeMinor()
	// A patch release can add a gate, so even for these minors one that is missing is not surely fatal.
	missing := rule.Doubtful
	if minor >= oldestGateMinor && minor <= newestGateMinor {
		missing = rule.Broken
	}
	switch {
	case !known:
		hint := "Remove it. " + stops
		if nearest := nearestGate(h.Cluster, name); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s? %s", nearest, stops)
		}
		h.Report(missing, list, fmt.Sprintf("%s sets %s, which kud does not know as a feature gate of Kubernetes", list, name), hint)
	case g.removed > 0 && g.removed <= max(minor, oldestGateMinor) && (minor == 0 || minor >= g.removed):
		h.Report(rule.Fatal, list, fmt.Sprintf("%s sets the feature gate %s, which Kubernetes removed in 1.%d", list, name, g.removed),
			"Remove it. "+stops)
	case minor > 0 && minor < g.added:
		h.Report(missing, list, fmt.Sprintf("%s sets the feature gate %s, which is new in Kubernetes 1.%d, and kube_version is 1.%d", list,
			name, g.added, minor),
			"Remove it, or raise kube_version. "+stops)
	case g.locked > 0 && minor >= g.locked && strconv.FormatBool(on) != g.lockedTo:
		h.Report(rule.Fatal, list,
			fmt.Sprintf("%s sets the feature gate %s to %t, but since Kubernetes 1.%d it is locked to %s", list, name,
				on, g.locked, g.lockedTo),
			"Remove it. "+stops)
	}
}

func nearestGate(c *rule.Cluster, name string) string {
	key := "nearest gate " + name
	if _, searched := c.Memo[key]; !searched {
		c.Memo[key] = finding.Nearest(name, slices.Sorted(maps.Keys(gates())))
	}
	return c.Memo[key]
}
