package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/validate/files/rule"
)

const (
	enabledPlugins  = "kube_apiserver_enable_admission_plugins"
	disabledPlugins = "kube_apiserver_disable_admission_plugins"
	admissionFile   = "kube_apiserver_admission_control_config_file"
	rateLimits      = "kube_apiserver_admission_event_rate_limits"

	// newestAdmissionMinor is the last version for which admissionPlugins is complete.
	newestAdmissionMinor = 35
)

var (
	admissionPlugins = strings.Fields(`AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning
		CertificateSubjectRestriction ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds
		DenyServiceExternalIPs EventRateLimit ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology LimitRanger
		MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision NamespaceExists NamespaceLifecycle
		NodeDeclaredFeatureValidator NodeRestriction OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize PodNodeSelector
		PodSecurity PodTolerationRestriction PodTopologyLabels Priority ResourceQuota RuntimeClass ServiceAccount
		StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook`)
	// admissionSince holds the first minor version of the newer ones.
	admissionSince   = map[string]int{"MutatingAdmissionPolicy": 32, "PodTopologyLabels": 33, "NodeDeclaredFeatureValidator": 35}
	removedAdmission = strings.Fields(`PodSecurityPolicy SecurityContextDeny PersistentVolumeLabel PodPreset Initializers
		DenyEscalatingExec DenyExecOnPrivileged`)
)

// pluginSettings reach the API server only in the file of their plugin.
var pluginSettings = [][2]string{
	{rateLimits, "EventRateLimit"},
	{"kube_pod_security_use_default", "PodSecurity"},
	{"kube_resource_quota_limited_resources", "ResourceQuota"},
	{"kube_apiserver_admission_plugins_podnodeselector_default_node_selector", "PodNodeSelector"},
}

func checkAdmissionNames(h *rule.Host) {
	const stops = "The API server does not start with it."
	enabled, _ := rule.ListedIn(h.Get(enabledPlugins))
	for _, list := range []string{enabledPlugins, disabledPlugins} {
		unknown, minor := rule.Unworkable, h.KubeMinor()
		if minor == 0 || minor > newestAdmissionMinor {
			unknown = rule.Doubtful
		}
		names, _ := rule.ListedIn(h.Get(list))
		for _, name := range names {
			switch removed := fmt.Sprintf("%s names %s, which Kubernetes has removed", list, name); {
			case slices.Contains(removedAdmission, name) && list == enabledPlugins:
				h.Report(rule.Fatal, list, removed, "Remove it. "+stops)
			case slices.Contains(removedAdmission, name):
				h.Report(rule.Unworkable, list, removed, "Remove it. "+stops)
			case !slices.Contains(admissionPlugins, name):
				h.Report(unknown, list, fmt.Sprintf("%s names %s, which kud does not know as an admission plugin", list, name),
					rule.Suggest(name, admissionPlugins, "The API server does not start with an unknown one."))
			case minor > 0 && minor < admissionSince[name]:
				h.Report(rule.Unworkable, list,
					fmt.Sprintf("%s names %s, which is new in Kubernetes 1.%d", list, name, admissionSince[name]),
					"Remove it, or raise kube_version. "+stops)
			case list == disabledPlugins && slices.Contains(enabled, name):
				h.Report(rule.Unworkable, list, fmt.Sprintf("%s and %s both name %s", enabledPlugins, list, name),
					"Remove it from one of them: the API server does not start like this.")
			}
		}
	}
}

func checkAdmissionSettings(h *rule.Host) {
	// A file of the user's own may hold anything.
	if hasAPIServerFlag(h, "admission-control-config-file") {
		return
	}
	enabled, complete := rule.ListedIn(h.Get(enabledPlugins))
	limited, written := slices.Contains(enabled, "EventRateLimit"), !h.Get(admissionFile).Off()
	h.ReportCases(
		rule.If(limited && (!written || h.Get(rateLimits).Off()), rule.Unworkable, enabledPlugins,
			"the admission plugin EventRateLimit has no configuration, and the API server does not start without one",
			"Set "+admissionFile+" to true, and give the limits in "+rateLimits+"."),
		rule.If(slices.Contains(enabled, "ImagePolicyWebhook") && !written, rule.Unworkable, enabledPlugins,
			"the admission plugin ImagePolicyWebhook has no configuration, and the API server does not start without one",
			"Give your own file as admission-control-config-file in "+apiServerFlags+", and mount it with apiserver_extra_volumes."),
		rule.If(slices.Contains(enabled, "ImagePolicyWebhook") && written, rule.Doubtful, enabledPlugins,
			"kubespray has no template for the configuration of the admission plugin ImagePolicyWebhook",
			"Unless you have added one, give your own file as admission-control-config-file in "+apiServerFlags+"."),
	)
	for _, setting := range pluginSettings {
		name, plugin := setting[0], setting[1]
		listed := slices.Contains(enabled, plugin) || !complete
		settled := (listed && written) || (name == rateLimits && limited)
		if !h.Own(name).Off() && h.Facts.Reads(name) && !settled {
			h.Report(rule.Doubtful, name, name+" has no effect: kubespray writes no configuration for the admission plugin "+plugin,
				fmt.Sprintf("Set %s to true, and list %s in %s.", admissionFile, plugin, enabledPlugins))
		}
	}
	if limited && written {
		checkRateLimits(h)
	}
}

func checkRateLimits(h *rule.Host) {
	kinds, limits := []string{"Server", "Namespace", "User", "SourceAndObject"}, h.Get(rateLimits)
	for _, name := range slices.Sorted(maps.Keys(limits.Entries())) {
		if kind := limits.Field(name).Field("type"); kind.IsNot(kinds...) {
			h.Report(rule.Unworkable, rateLimits, fmt.Sprintf("the type of %s in %s cannot be %s", name, rateLimits, kind),
				rule.ChooseFrom(kind.String(), kinds))
		}
	}
}
