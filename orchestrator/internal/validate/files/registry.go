package files

import (
	"fmt"

	"kud/orchestrator/internal/validate/files/rule"
)

func checkRegistry(h *rule.Host) {
	const kind = "registry_service_type"
	if !h.Get("registry_enabled").On() {
		return
	}
	h.RequireOneOf(rule.Asserted, kind, "ClusterIP", "LoadBalancer", "NodePort")
	for _, needs := range [][2]string{
		{"registry_service_cluster_ip", "ClusterIP"}, {"registry_service_loadbalancer_ip", "LoadBalancer"},
		{"registry_service_nodeport", "NodePort"},
	} {
		if h.Get(needs[0]).Filled() && h.Get(kind).IsNot(needs[1]) {
			h.Report(rule.Asserted, needs[0], fmt.Sprintf("%s is set, but %s is not %s", needs[0], kind, needs[1]),
				"Change the type, or remove the variable.")
		}
	}
}
