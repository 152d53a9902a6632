package gates

import (
	"fmt"
	"maps"
	"slices"

	"kud/orchestrator/internal/config"
	featuregate "kud/orchestrator/internal/kubernetes/gate"
	"kud/orchestrator/internal/validate/files/rule"
)

// firstMinorWithNeeds is where a component refuses to start with a gate on and one that it needs off.
const firstMinorWithNeeds = 35

// gateNeeds is that of Kubernetes 1.35, without the gates that are locked on there.
var gateNeeds = map[string][]string{
	"ClusterTrustBundleProjection":                   {"ClusterTrustBundle"},
	"DRADeviceBindingConditions":                     {"DRAResourceClaimDeviceStatus"},
	"DRADeviceTaintRules":                            {"DRADeviceTaints"},
	"DeclarativeValidationTakeover":                  {"DeclarativeValidation"},
	"GangScheduling":                                 {"GenericWorkload"},
	"GracefulNodeShutdownBasedOnPodPriority":         {"GracefulNodeShutdown"},
	"InPlacePodLevelResourcesVerticalScaling":        {"NodeDeclaredFeatures", "PodLevelResources"},
	"MatchLabelKeysInPodTopologySpreadSelectorMerge": {"MatchLabelKeysInPodTopologySpread"},
	"ProcMountType":                                  {"UserNamespacesSupport"},
	"RestartAllContainersOnContainerExits":           {"ContainerRestartRules", "NodeDeclaredFeatures"},
	"StorageVersionAPI":                              {"APIServerIdentity"},
	"UnknownVersionInteroperabilityProxy":            {"APIServerIdentity"},
	"UserNamespacesHostNetworkSupport":               {"UserNamespacesSupport"},
	"WindowsGracefulNodeShutdown":                    {"GracefulNodeShutdown"},
}

// The gates of that table whose default can be at fault in 1.35.
var (
	needyByDefault  = []string{"GracefulNodeShutdownBasedOnPodPriority", "MatchLabelKeysInPodTopologySpreadSelectorMerge", "ProcMountType"}
	absentByDefault = []string{"ClusterTrustBundle", "DRADeviceTaints", "GenericWorkload", "NodeDeclaredFeatures"}
)

// checkGateDependencies judges each list that a component gets.
func checkGateDependencies(h *rule.Host) {
	minor := h.KubeMinor()
	for _, component := range slices.Sorted(maps.Keys(config.GateLists)) {
		list := config.GateLists[component]
		set, known := gatesIn(h, list)
		_, allAlpha := set["AllAlpha"]
		_, allBeta := set["AllBeta"]
		if !known || allAlpha || allBeta {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(gateNeeds)) {
			on, said := set[name]
			if !on && (said || minor != firstMinorWithNeeds || !slices.Contains(needyByDefault, name)) {
				continue
			}
			for _, needed := range gateNeeds[name] {
				if on, said := set[needed]; !on && (said || (minor <= firstMinorWithNeeds && slices.Contains(absentByDefault, needed))) {
					reportNeed(h, component, name, needed)
				}
			}
		}
	}
}

func gatesIn(h *rule.Host, list string) (_ featuregate.Set, known bool) {
	var items []string
	for _, item := range h.Get(list).Items() {
		text, ok := item.Text()
		if !ok {
			return nil, false
		}
		items = append(items, text)
	}
	return featuregate.Parse(items...), true
}

func reportNeed(h *rule.Host, component, name, needed string) {
	// The common list is copied into the others, and one report is enough.
	key := "gate " + name + " needs " + needed
	if h.Memo[key] != "" {
		return
	}
	h.Memo[key] = "reported"
	level, effect := rule.Doubtful, "Without it, the feature does not work."
	if h.KubeMinor() >= firstMinorWithNeeds {
		level, effect = rule.Fatal, "As it is, the component does not start."
	}
	known := h.Faults.Len()
	h.Report(level, h.Blame(config.GateLists[component], config.GateLists[""]),
		fmt.Sprintf("the feature gate %s is on, and needs %s, which is off", name, needed),
		fmt.Sprintf("Turn %s on, or %s off. %s", needed, name, effect))
	for _, gate := range h.Gates {
		if (gate.Name == name || gate.Name == needed) && (gate.Component == "" || gate.Component == component) {
			h.Faults.PlaceFrom(known, gate.File, gate.Line)
		}
	}
}
