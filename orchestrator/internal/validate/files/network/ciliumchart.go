package network

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/validate/files/rule"
)

const (
	ciliumValues      = "cilium_extra_values"
	ciliumReplacement = "cilium_kube_proxy_replacement"
)

// chartChoices are the words that kubespray hands to Cilium's chart, each under a key that the user can override.
var chartChoices = []struct{ variable, key, options string }{
	{"cilium_tunnel_mode", "tunnelProtocol", "vxlan geneve"},
	{"cilium_loadbalancer_mode", "loadBalancer.mode", "snat dsr hybrid"},
	{"cilium_ipam_mode", "ipam.mode", "cluster-pool kubernetes multi-pool crd eni azure alibabacloud delegated-plugin"},
	{"cilium_monitor_aggregation", "bpf.monitorAggregation", "none disabled lowest low medium max maximum 0 1 2 3 4"},
}

// overridesChart reports whether the user may have set one of the chart's values past kubespray's variables.
func overridesChart(h *rule.Host, key string) bool {
	v := h.Own(ciliumValues)
	for field := range strings.SplitSeq(key, ".") {
		if !v.Opaque {
			v = v.Field(field)
		}
	}
	flags := h.Own("cilium_install_extra_flags")
	text, _ := flags.Text()
	return v.Defined || flags.Opaque || strings.Contains(text, key) || valuesFlag.MatchString(text)
}

var valuesFlag = regexp.MustCompile(`(^|\s)(-f|--values|--helm-values)\b`)

func checkCiliumChart(h *rule.Host) {
	for _, c := range chartChoices {
		if h.Own(c.variable).Filled() && !overridesChart(h, c.key) {
			requireChartChoice(h, c.variable, strings.Fields(c.options))
		}
	}
	const direct, balancing, name = "cilium_auto_direct_node_routes", "cilium_loadbalancer_mode", "cilium_cluster_name"
	const longestName = 32
	// kubespray has no variable for the routing mode, and the chart's default is a tunnel.
	tunnels := !overridesChart(h, "routingMode") && h.Own("cilium_config_extra_vars").Off()
	version, err := semver.NewVersion(h.Get("cilium_version").String())
	// Since 1.16 the chart refuses what older ones let through.
	strict := err == nil && version.Minor() >= 16
	replaces, named := h.Get(ciliumReplacement), strict && !overridesChart(h, "cluster")
	id, _ := h.Own("cilium_cluster_id").Number()
	h.ReportCases(
		rule.If(strict && replaces.Filled() && replaces.IsNot("true", "false") && !overridesChart(h, "kubeProxyReplacement"),
			rule.Unworkable, ciliumReplacement, fmt.Sprintf("%s cannot be %s since Cilium 1.16", ciliumReplacement, replaces),
			"Write true in place of strict, and false in place of partial, probe or disabled."),
		rule.If(tunnels && h.Get(direct).On() && h.Get("cilium_tunnel_mode").Is("vxlan", "geneve"), rule.Unworkable, direct,
			direct+" is set, and Cilium's agents refuse it while they route through a tunnel", nativeRoutingHint),
		rule.If(tunnels && replaces.On() && h.Get(balancing).Is("dsr", "hybrid") && h.Get("cilium_tunnel_mode").Is("vxlan") &&
			!overridesChart(h, "tunnelProtocol") && !overridesChart(h, "loadBalancer"), rule.Unworkable, balancing,
			fmt.Sprintf("%s is %s, which Cilium's agents refuse with a VXLAN tunnel", balancing, h.Get(balancing)), nativeRoutingHint),
		rule.If(named && h.Own(name).Filled() && (!rule.IsDNSLabel(h.Own(name).String()) || len(h.Own(name).String()) > longestName),
			rule.Unworkable, name, fmt.Sprintf("%s cannot be %s", name, h.Own(name)),
			"Use up to 32 lower-case letters, digits and hyphens."),
		rule.If(named && id > 0 && id <= mostClusterID && h.Get(name).Is("default"), rule.Unworkable, "cilium_cluster_id",
			"cilium_cluster_id is set, and Cilium then refuses the default of "+name, "Give the cluster a name of its own in "+name+"."),
	)
	for _, feature := range []string{"cilium_l2announcements", "cilium_gateway_api_enabled"} {
		if h.Get(feature).On() && replaces.Off() && !overridesChart(h, "kubeProxyReplacement") && !overridesChart(h, "nodePort") {
			h.Report(rule.Doubtful, feature, feature+" does not work without "+ciliumReplacement, "Set "+ciliumReplacement+" to true.")
		}
	}
}

const nativeRoutingHint = "For routing without a tunnel, set routingMode to native in " + ciliumValues +
	", and cilium_native_routing_cidr."

func requireChartChoice(h *rule.Host, variable string, options []string) {
	if variable == "cilium_tunnel_mode" && h.Get(variable).Is("disabled") {
		h.Report(rule.Unworkable, variable, variable+" cannot be disabled: it only chooses between vxlan and geneve",
			"Remove it. "+nativeRoutingHint)
		return
	}
	h.RequireOneOf(rule.Unworkable, variable, options...)
}

// checkCNIOwner exists because Cilium's pods run as root without the capability to write into another user's folder.
func checkCNIOwner(h *rule.Host, g rule.Grade) {
	variable := "kube_owner"
	if h.Own("cni_bin_owner").Defined {
		variable = "cni_bin_owner"
	}
	if owner := h.Get(variable); owner.IsNot("root", "0") && !overridesChart(h, "securityContext") {
		h.Report(g, h.Blame(variable, "cilium_deploy_additionally", "kube_network_plugin"),
			fmt.Sprintf("Cilium cannot write into /opt/cni/bin while %s is %s", variable, owner), "Set "+variable+" to root.")
	}
}
