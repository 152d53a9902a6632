package files

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/finding"
)

// The minor versions for which gates.txt has every gate.
const oldestGateMinor, newestGateMinor = 31, 35

const kubeadmGates = "kubeadm_feature_gates"

var (
	// flagGateLists are joined into one flag, so an item may hold several gates.
	flagGateLists = []string{"kube_apiserver_feature_gates", "kube_controller_feature_gates", "kube_scheduler_feature_gates"}
	gateLists     = slices.Concat([]string{"kube_feature_gates", "kubelet_feature_gates", "kube_proxy_feature_gates"}, flagGateLists)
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

func checkGates(h *host) {
	// kud copies the common list into the API server's, and one report of an item is enough.
	seen := map[string]bool{}
	for _, gate := range h.Gates {
		seen[fmt.Sprint(false, gate.String())] = true
		if h.first {
			known := len(h.faults.all)
			checkGate(h, gate.Key(), gate.String())
			h.faults.placeFrom(known, gate.File, gate.Line)
		}
	}
	checkGateDependencies(h)
	for _, list := range append(slices.Clone(gateLists), kubeadmGates) {
		if !controlPlanes(h) && list != "kube_feature_gates" && list != "kubelet_feature_gates" {
			continue
		}
		// Text in place of a list is a fault of its type.
		for _, item := range append(h.own(list).Items(), h.get(list).Items()...) {
			settings := []string{item.String()}
			if text, ok := item.Text(); ok && slices.Contains(flagGateLists, list) {
				settings = strings.Split(text, ",")
			} else if ok {
				settings = []string{text}
			}
			for _, setting := range settings {
				if key := fmt.Sprint(list == kubeadmGates, setting); item.Known() && !seen[key] {
					seen[key] = true
					checkGate(h, list, setting)
				}
			}
		}
	}
}

func checkGate(h *host, list, setting string) {
	name, text, _ := strings.Cut(setting, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	on, err := strconv.ParseBool(text)
	if err != nil {
		h.report(broken, list, fmt.Sprintf("%s holds %s, which sets no feature gate", list, setting),
			"Write each item as Name=true or Name=false.")
		return
	}
	// The API server names the component that a gate is for.
	name = strings.TrimPrefix(name, "kube:")
	g, known := gates()[name]
	switch ofKubeadm := slices.Contains(gatesOfKubeadm, name); {
	case list == kubeadmGates && known:
		h.report(fatal, list, fmt.Sprintf("%s is a gate of Kubernetes, and not of kubeadm", name), "Move it to kube_feature_gates.")
	case list == kubeadmGates && !ofKubeadm:
		h.report(doubtful, list, fmt.Sprintf("kud knows no feature gate %s of kubeadm", name),
			suggest(name, gatesOfKubeadm, "kubeadm stops at one that it does not know."))
	case list == kubeadmGates:
	case ofKubeadm:
		h.report(fatal, list, fmt.Sprintf("%s is a gate of kubeadm, and not of Kubernetes", name), "Move it to "+kubeadmGates+".")
	default:
		judgeGate(h, list, name, on, g, known)
	}
}

func judgeGate(h *host, list, name string, on bool, g gate, known bool) {
	const stops = "A component that is given it does not start."
	minor := h.kubeMinor()
	// A patch release can add a gate, so even for these minors one that is missing is not surely fatal.
	missing := doubtful
	if minor >= oldestGateMinor && minor <= newestGateMinor {
		missing = broken
	}
	switch {
	case !known:
		hint := "Remove it. " + stops
		if nearest := h.nearestGate(name); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s? %s", nearest, stops)
		}
		h.report(missing, list, fmt.Sprintf("%s sets %s, which kud does not know as a feature gate of Kubernetes", list, name), hint)
	case g.removed > 0 && g.removed <= max(minor, oldestGateMinor) && (minor == 0 || minor >= g.removed):
		h.report(fatal, list, fmt.Sprintf("%s sets the feature gate %s, which Kubernetes removed in 1.%d", list, name, g.removed),
			"Remove it. "+stops)
	case minor > 0 && minor < g.added:
		h.report(missing, list, fmt.Sprintf("%s sets the feature gate %s, which is new in Kubernetes 1.%d, and kube_version is 1.%d", list,
			name, g.added, minor),
			"Remove it, or raise kube_version. "+stops)
	case g.locked > 0 && minor >= g.locked && strconv.FormatBool(on) != g.lockedTo:
		h.report(fatal, list, fmt.Sprintf("%s sets the feature gate %s to %t, but since Kubernetes 1.%d it is locked to %s", list, name,
			on, g.locked, g.lockedTo),
			"Remove it. "+stops)
	}
}

// kubeMinor is 0 when kud cannot tell.
func (h *host) kubeMinor() int {
	if version, err := semver.NewVersion(h.get("kube_version").String()); err == nil {
		return int(version.Minor())
	}
	return 0
}

func (c *cluster) nearestGate(name string) string {
	if _, searched := c.nearestGates[name]; !searched {
		c.nearestGates[name] = finding.Nearest(name, slices.Sorted(maps.Keys(gates())))
	}
	return c.nearestGates[name]
}
