package network

import (
	"strings"

	"kud/orchestrator/internal/validate/files/rule"
)

// CheckProxy judges the settings of the HTTP proxy.
func CheckProxy(h *rule.Host) {
	proxied := false
	for _, name := range []string{"http_proxy", "https_proxy"} {
		v := h.Get(name)
		proxied = proxied || !v.Off()
		if v.Filled() && !strings.Contains(v.String(), "://") {
			h.Report(rule.Doubtful, name, name+" is no URL, which not every program on the nodes accepts", "Start it with http://.")
		}
	}
	if proxied && h.Own("no_proxy").Defined {
		h.Report(rule.Doubtful, "no_proxy",
			"no_proxy replaces the list of the cluster's own addresses, so their traffic may go to the proxy",
			"Put your entries in additional_no_proxy, and remove no_proxy.")
	}
}
