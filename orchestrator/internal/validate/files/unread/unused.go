package unread

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/validate/files/rule"
)

// missed are the settings that nobody writes without wanting their effect. Switches that are on need no entry.
var missed = strings.Fields(`metallb_config kube_vip_address kube_oidc_url kube_oidc_client_id kube_webhook_token_auth_url
	kube_webhook_authorization_url audit_webhook_server_url kube_encryption_algorithm kube_encryption_resources
	kube_pod_security_default_enforce kubelet_swap_behavior containerd_additional_runtimes containerd_default_runtime
	custom_cni_manifests custom_cni_chart_ref cilium_extra_values`)

// registrySettings holds each runtime's. An inventory that has them for the runtime in use may well keep the others.
var registrySettings = map[string][]string{
	"containerd": {"containerd_registries_mirrors", "containerd_registry_auth"},
	"docker":     {"docker_registry_mirrors", "docker_insecure_registries"},
	"crio":       {"crio_registries", "crio_insecure_registries", "crio_registry_auth"},
}

// CheckUnused finds the settings of a runtime, a plugin or a feature that the cluster does not have.
// It spares most of them: kubespray's sample sets variables of every plugin.
func CheckUnused(c *rule.Cluster) {
	if len(c.Nodes) == 0 {
		return
	}
	byNeed := map[string][]rule.Variable{}
	for _, v := range c.Written {
		needs, unused := c.Nodes[0].Unused(v.Name)
		if unused && c.Facts.Reads(v.Name) && !belongsElsewhere(c, v.Name) && isMissed(c, v) &&
			!slices.ContainsFunc(c.Nodes, func(h *rule.Host) bool { return h.Reads(v.Name) }) {
			byNeed[needs] = append(byNeed[needs], v)
		}
	}
	for _, needs := range slices.Sorted(maps.Keys(byNeed)) {
		variables, hint := byNeed[needs], "Set that too, or remove what you do not need."
		if own := registrySettings[c.Nodes[0].Get("container_manager").String()]; own != nil && isRegistrySetting(variables[0].Name) {
			hint = "This cluster's runtime takes its registries from " + own[0] + "."
		}
		c.ReportVariable(rule.Doubtful, variables[0],
			fmt.Sprintf("kubespray reads %s only if %s", rule.Some(rule.NamesOf(variables)), needs), hint)
	}
}

func isRegistrySetting(name string) bool {
	return slices.Contains(slices.Concat(slices.Collect(maps.Values(registrySettings))...), name)
}

func isMissed(c *rule.Cluster, v rule.Variable) bool {
	switch value, node := v.Host.Own(v.Name), c.Nodes[0]; {
	case value.Off() || reflect.DeepEqual(value.Raw, c.Facts.Defaults[v.Name]):
		return false
	case isRegistrySetting(v.Name):
		return !slices.ContainsFunc(registrySettings[node.Get("container_manager").String()],
			func(name string) bool { return !node.Own(name).Off() })
	default:
		return slices.Contains(missed, v.Name) || (value.On() && c.Facts.Defaults[v.Name] == false)
	}
}
