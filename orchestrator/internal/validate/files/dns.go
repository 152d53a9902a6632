package files

import (
	"fmt"
	"strings"
)

func checkDNS(h *host) {
	domain := h.domainVariable()
	if v := h.get(domain); v.Known() && !dnsName.MatchString(v.String()) {
		h.report(fatal, domain, fmt.Sprintf("%s is %s, which cannot be the cluster's DNS domain", domain, v), dnsNameHint)
	}
	mode := h.get("dns_mode")
	if mode.Is("manual") && h.get("manual_dns_server").Off() {
		h.report(broken, "dns_mode", "dns_mode is manual, but manual_dns_server is empty",
			"Set it to the name server that pods should use.")
	}
	if mode.Is("coredns", "coredns_dual") {
		requireServiceAddress(h, "skydns_server")
	}
	if mode.Is("coredns_dual") {
		requireServiceAddress(h, "skydns_server_secondary")
	}
	if v := h.get("nodelocaldns_ip"); h.get("enable_nodelocaldns").On() && v.Known() {
		if _, ok := v.Address(); !ok {
			h.report(broken, "nodelocaldns_ip", fmt.Sprintf("nodelocaldns_ip is %s, which is no IP address", v),
				"Write a link-local address, such as 169.254.25.10.")
		}
	}
	if h.get("container_manager").Is("docker") && h.get("resolvconf_mode").Is("docker_dns") && mode.IsNot("none") {
		checkDockerDNS(h)
	}
}

func (h *host) domainVariable() string {
	if h.own("dns_domain").Defined || h.Imposed["dns_domain"] != nil {
		return "dns_domain"
	}
	return "cluster_name"
}

func requireServiceAddress(h *host, name string) {
	v := h.own(name)
	f := ipv4
	if h.stack(ipv4).Off() {
		f = ipv6
	}
	services, known := h.network(f, f.services())
	address, ok := v.Address()
	if v.Known() && known && (!ok || (f.holds(address) && !services.Contains(address))) {
		h.report(broken, name, fmt.Sprintf("%s is %s, which is not in %s, %s", name, v, f.services(), services),
			"Remove it: kubespray derives it from the range.")
	}
}

// checkDockerDNS counts what the files give. kubespray adds the node's own resolv.conf.
func checkDockerDNS(h *host) {
	const mostDomains, longestDomains, mostServers = 6, 256, 3
	var domains []string
	if !h.own("docker_dns_search_domains").Defined {
		domain, _ := h.get(h.domainVariable()).Text()
		domains = []string{"default.svc." + domain, "svc." + domain}
	}
	for _, item := range append(h.own("docker_dns_search_domains").Items(), h.get("searchdomains").Items()...) {
		domains = append(domains, item.String())
	}
	if len(domains) > mostDomains || len(strings.Join(domains, " ")) > longestDomains {
		h.report(asserted, h.blame("searchdomains", "docker_dns_search_domains"),
			fmt.Sprintf("with searchdomains, docker gets %d search domains, and takes at most %d, of %d characters in all", len(domains),
				mostDomains, longestDomains),
			"Shorten searchdomains, or set resolvconf_mode to host_resolvconf.")
	}
	own := map[string]int{"coredns": 1, "coredns_dual": 2}[h.get("dns_mode").String()]
	if servers := own + len(h.get("upstream_dns_servers").Items()); own > 0 && servers > mostServers &&
		h.get("docker_dns_servers_strict").On() {
		h.report(asserted, "upstream_dns_servers",
			fmt.Sprintf("with upstream_dns_servers, docker gets %d name servers, and takes at most %d", servers, mostServers),
			"Shorten the list, or set docker_dns_servers_strict to false.")
	}
}
