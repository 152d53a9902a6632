package unread

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/files/rule"
)

// successors says what took the place of variables from before the supported releases.
var successors = map[string]string{
	"etcd_kubeadm_enabled":                  "Set etcd_deployment_type to kubeadm.",
	"kubelet_static_pod_path":               "Remove it: static pods are in kube_manifest_dir.",
	"containerd_registries":                 "Use containerd_registries_mirrors.",
	"containerd_insecure_registries":        "Use containerd_registries_mirrors, with skip_verify.",
	"kube_master_cpu_reserved":              "Set kube_cpu_reserved for the group kube_control_plane.",
	"kube_master_memory_reserved":           "Set kube_memory_reserved for the group kube_control_plane.",
	"system_master_cpu_reserved":            "Set system_cpu_reserved for the group kube_control_plane.",
	"system_master_memory_reserved":         "Set system_memory_reserved for the group kube_control_plane.",
	"kubelet_node_custom_flags":             "Set kubelet_custom_flags for the group kube_node.",
	"metallb_ip_range":                      "Use address_pools in metallb_config.",
	"podsecuritypolicy_enabled":             "Use kube_pod_security_use_default.",
	"kube_basic_auth":                       "Kubernetes has no logins by password any more.",
	"use_localhost_as_kubeapi_loadbalancer": "Use loadbalancer_apiserver_localhost.",
	"kube_apiserver_insecure_port":          "Kubernetes has no insecure port any more.",
	"dynamic_kubelet_configuration":         "Use kubelet_config_extra_args.",
	"kube_apiserver_insecure_bind_address":  "Kubernetes has no insecure port any more.",
}

// leftoversOfKUD are in the group_vars that KUD gave every inventory.
var leftoversOfKUD = []string{
	"dashboard_enabled", "kube_api_pwd", "kube_basic_auth", "kube_users", "kubeadm_enabled", "system_namespace",
}

// retiredPrefixes start the variables of components that were gone before the oldest supported release.
var retiredPrefixes = []string{
	"krew_", "weave_", "canal_", "contiv_", "cephfs_provisioner_", "rbd_provisioner_", "ingress_ambassador_", "efk_", "kubedns_",
	"dnsmasq_", "tiller_", "rkt_",
}

func isRetired(name string) bool {
	return slices.ContainsFunc(retiredPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isLeftover(name string) bool {
	return slices.Contains(leftoversOfKUD, name) || strings.HasPrefix(name, "podsecuritypolicy_")
}

// lastReader returns the newest supported release before this one that read a variable.
func lastReader(c *rule.Cluster, name string) string {
	older := kubespray.Releases[slices.Index(kubespray.Tags(), c.Release.Tag)+1:]
	for _, release := range older {
		if _, declared := release.Facts().Defaults[name]; declared || (release.Facts().Reads(name) && strings.Contains(name, "_")) {
			return release.Tag
		}
	}
	return ""
}

func wasRemoved(c *rule.Cluster, name string) bool {
	return slices.Contains(c.Facts.Forbidden, name) ||
		(!c.Facts.Reads(name) && !belongsElsewhere(c, name) &&
			(successors[name] != "" || isLeftover(name) || isRetired(name) || lastReader(c, name) != ""))
}

// CheckRemovedVariables finds the variables of older releases.
func CheckRemovedVariables(c *rule.Cluster) {
	if !c.Release.Known() {
		return
	}
	var rest []rule.Variable
	for _, v := range c.Written {
		switch value := v.Host.Own(v.Name); {
		case !wasRemoved(c, v.Name):
		case slices.Contains(c.Facts.Forbidden, v.Name):
			hint := successors[v.Name]
			if hint == "" {
				hint = "Remove it."
			}
			c.ReportVariable(rule.Asserted, v, fmt.Sprintf("kubespray %s refuses the removed variable %s", c.Release.Tag, v.Name), hint)
		case value.Off() || isFromSample(v):
			// What is gone is off.
		case isLeftover(v.Name) || isRetired(v.Name):
			rest = append(rest, v)
		case successors[v.Name] != "":
			c.ReportVariable(rule.Doubtful, v, "kubespray no longer reads "+v.Name, successors[v.Name])
		case value.On():
			c.ReportVariable(rule.Doubtful, v, fmt.Sprintf("kubespray %s no longer reads %s", c.Release.Tag, v.Name),
				fmt.Sprintf("Remove it, or set KUBESPRAY_VERSION to %s, the last release that does.", lastReader(c, v.Name)))
		default:
			rest = append(rest, v)
		}
	}
	if len(rest) > 0 {
		c.ReportVariable(rule.Doubtful, rest[0],
			fmt.Sprintf("kubespray %s no longer reads %s", c.Release.Tag, rule.Some(rule.NamesOf(rest))),
			"They have no effect, and can be removed.")
	}
}
