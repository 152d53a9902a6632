package network

import (
	"fmt"
	"regexp"
	"strings"

	"kud/orchestrator/internal/validate/files/rule"
)

// CheckDNS judges the cluster's domain and name servers.
func CheckDNS(h *rule.Host) {
	domain := domainVariable(h)
	if v := h.Get(domain); v.Known() && !rule.DNSName.MatchString(v.String()) {
		h.Report(rule.Fatal, domain, fmt.Sprintf("%s is %s, which cannot be the cluster's DNS domain", domain, v), rule.DNSNameHint)
	}
	mode := h.Get("dns_mode")
	if mode.Is("manual") && h.Get("manual_dns_server").Off() {
		h.Report(rule.Broken, "dns_mode", "dns_mode is manual, but manual_dns_server is empty",
			"Set it to the name server that pods should use.")
	}
	if mode.Is("coredns", "coredns_dual") {
		requireServiceAddress(h, "skydns_server")
	}
	if mode.Is("coredns_dual") {
		requireServiceAddress(h, "skydns_server_secondary")
	}
	if v := h.Get("nodelocaldns_ip"); h.Get("enable_nodelocaldns").On() && v.Known() {
		if _, ok := v.Address(); !ok {
			h.Report(rule.Broken, "nodelocaldns_ip", fmt.Sprintf("nodelocaldns_ip is %s, which is no IP address", v),
				"Write a link-local address, such as 169.254.25.10.")
		}
	}
	if h.Get("container_manager").Is("docker") && h.Get("resolvconf_mode").Is("docker_dns") && mode.IsNot("none") {
		checkDockerDNS(h)
	}
}

func domainVariable(h *rule.Host) string {
	domain, _ := h.Get("dns_domain").Unrendered()
	given := h.Own("dns_domain").Defined || h.Imposed["dns_domain"] != nil
	// kubespray's sample only repeats the cluster's name, so that is what the user has to change.
	if given && !repeatsName.MatchString(domain) && !h.Get("cluster_name").Is(domain) {
		return "dns_domain"
	}
	return "cluster_name"
}

var repeatsName = regexp.MustCompile(`^\{\{\s*cluster_name\s*\}\}$`)

func requireServiceAddress(h *rule.Host, name string) {
	v := h.Own(name)
	f := ipv4
	if stack(h, ipv4).Off() {
		f = ipv6
	}
	services, known := rangeOf(h, f, f.services())
	address, ok := v.Address()
	if v.Known() && known && (!ok || (f.holds(address) && !services.Contains(address))) {
		h.Report(rule.Broken, name, fmt.Sprintf("%s is %s, which is not in %s, %s", name, v, f.services(), services),
			"Remove it: kubespray derives it from the range.")
	}
}

// checkDockerDNS counts what the files give. kubespray adds the node's own resolv.conf.
func checkDockerDNS(h *rule.Host) {
	const mostDomains, longestDomains, mostServers = 6, 256, 3
	var domains []string
	if !h.Own("docker_dns_search_domains").Defined {
		domain, _ := h.Get(domainVariable(h)).Text()
		domains = []string{"default.svc." + domain, "svc." + domain}
	}
	for _, item := range append(h.Own("docker_dns_search_domains").Items(), h.Get("searchdomains").Items()...) {
		domains = append(domains, item.String())
	}
	if len(domains) > mostDomains || len(strings.Join(domains, " ")) > longestDomains {
		h.Report(rule.Asserted, h.Blame("searchdomains", "docker_dns_search_domains"),
			fmt.Sprintf("with searchdomains, docker gets %d search domains, and takes at most %d, of %d characters in all", len(domains),
				mostDomains, longestDomains),
			"Shorten searchdomains, or set resolvconf_mode to host_resolvconf.")
	}
	own := map[string]int{"coredns": 1, "coredns_dual": 2}[h.Get("dns_mode").String()]
	if servers := own + len(h.Get("upstream_dns_servers").Items()); own > 0 && servers > mostServers &&
		h.Get("docker_dns_servers_strict").On() {
		h.Report(rule.Asserted, "upstream_dns_servers",
			fmt.Sprintf("with upstream_dns_servers, docker gets %d name servers, and takes at most %d", servers, mostServers),
			"Shorten the list, or set docker_dns_servers_strict to false.")
	}
}
