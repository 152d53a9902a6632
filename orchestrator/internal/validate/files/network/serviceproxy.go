package network

import (
	"slices"

	"kud/orchestrator/internal/validate/files/rule"
)

// replacements holds, for each plugin that kubespray installs, the variable with which it does kube-proxy's work.
// Other plugins may do that without kud's knowledge.
var replacements = map[string]string{
	"calico": "calico_bpf_enabled", "cilium": ciliumReplacement, "kube-router": "kube_router_run_service_proxy",
	"flannel": "", "macvlan": "",
}

// CheckServiceProxy finds a cluster in which nothing serves the addresses of services.
func CheckServiceProxy(h *rule.Host) {
	variable := ""
	for _, list := range []string{"kubeadm_init_phases_skip_default", "kubeadm_init_phases_skip"} {
		if phases, _ := rule.ListedIn(h.Own(list)); slices.Contains(phases, "addon/kube-proxy") {
			variable = list
		}
	}
	if h.Get("kube_proxy_remove").On() {
		variable = "kube_proxy_remove"
	}
	replacement, known := replacements[h.Plugin().String()]
	if !h.Get("cilium_deploy_additionally").Off() && h.Get(replacement).Off() {
		replacement = ciliumReplacement
	}
	if variable == "" || !known || !h.Get(replacement).Off() ||
		(replacement == ciliumReplacement && overridesChart(h, "kubeProxyReplacement")) {
		return
	}
	hint := "Keep kube-proxy, or choose a network plugin that can replace it."
	if replacement != "" {
		hint = "Keep kube-proxy, or set " + replacement + " to true."
	}
	h.Report(rule.Unworkable, variable,
		variable+" leaves kube-proxy out and nothing takes its place, so no service's address answers, not even the API's", hint)
}
