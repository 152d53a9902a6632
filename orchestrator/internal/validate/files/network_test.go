package files_test

import "testing"

func TestRanges(t *testing.T) {
	const flannel = "kube_network_plugin: flannel, "
	judge(t, map[string]sample{
		"both families":             {all: "ipv6_stack: true"},
		"neither":                   {all: "ipv4_stack: false", want: "error network-range"},
		"host bits":                 {all: "kube_pods_subnet: 10.1.0.1/16", want: "error network-range", says: "Write 10.1.0.0/16."},
		"the wrong family":          {all: `kube_pods_subnet: "fd00::/64"`, want: "error network-range"},
		"a family that is off":      {all: "kube_pods_subnet_ipv6: none"},
		"node ports":                {all: "kube_apiserver_node_port_range: 30000+100"},
		"node ports backwards":      {all: "kube_apiserver_node_port_range: 32767-30000", want: "error network-range"},
		"pods within services":      {all: "kube_pods_subnet: 10.233.0.0/20", want: "error range-overlap"},
		"services within pods":      {all: "kube_pods_subnet: 10.232.0.0/15", want: "error range-overlap"},
		"a Calico pool beside them": {all: "kube_pods_subnet: 10.232.0.0/15, calico_pool_cidr: 10.232.0.0/16"},
		"too many services":         {all: "kube_service_addresses: 172.0.0.0/11", want: "error range-size"},
		"a subnet for each node":    {all: flannel + "kube_pods_subnet: 10.1.0.0/23"},
		"one subnet too few": {hosts: "ce w w", all: flannel + "kube_pods_subnet: 10.1.0.0/23", want: "error range-size",
			says: "2 of the 3"},
		"an address for each pod":    {all: flannel + "kubelet_max_pods: 254"},
		"a prefix as text":           {all: flannel + `kube_network_node_prefix: "24"`, want: "error range-size"},
		"blocks that Calico refuses": {all: "calico_pool_blocksize: 19", want: "error calico"},
		"IPIP without BGP":           {all: "calico_ipip_mode: Always, calico_vxlan_mode: Never", want: "error calico", says: "bird"},
		"IPIP":                       {all: "calico_ipip_mode: Always, calico_vxlan_mode: Never, calico_network_backend: bird"},
		"nodes that disagree": {own: "n2: {kube_network_plugin: flannel}", want: "error split-variable",
			says: "calico on n1, but flannel on n2"},
	})
}

func TestEndpoints(t *testing.T) {
	const vip, metalLB = "kube_vip_enabled: true, kube_vip_controlplane_enabled: true, ",
		"metallb_enabled: true, kube_proxy_strict_arp: true, "
	pool := func(span string) string {
		return metalLB + "metallb_config: {layer2: [a], address_pools: {a: {ip_range: [" + span + "]}}}"
	}
	judge(t, map[string]sample{
		"a balancer":               {all: `loadbalancer_apiserver: {address: lb.example, port: 8443}, supplementary_addresses_in_ssl_keys: ["*.example", "::1"]`},
		"a balancer as text":       {all: "loadbalancer_apiserver: 192.0.2.9", want: "error api-endpoint"},
		"a balancer's URL":         {all: `loadbalancer_apiserver: {address: "https://lb"}`, want: "error api-endpoint"},
		"a balancer among pods":    {all: "loadbalancer_apiserver: {address: 10.233.64.9}", want: "error api-endpoint"},
		"a port in a SAN":          {all: `supplementary_addresses_in_ssl_keys: [a, "b:6443"]`, want: "error api-endpoint", says: "item 2"},
		"a free VIP":               {all: vip + "kube_vip_address: 192.0.2.9"},
		"no VIP":                   {all: vip, want: "error kube-vip"},
		"a node's address as VIP":  {all: vip + "kube_vip_address: 192.0.2.2", want: "error kube-vip", says: "n2"},
		"MetalLB's pools":          {all: pool("192.0.2.100-192.0.2.120, 198.51.100.0/24")},
		"a pool backwards":         {all: pool("192.0.2.120-192.0.2.100"), want: "error metallb"},
		"a pool around services":   {all: pool("10.232.0.0-10.233.0.0"), want: "error metallb"},
		"a domain in upper case":   {all: "cluster_name: Edge", want: "error dns"},
		"a name beside the domain": {all: "cluster_name: Edge, dns_domain: edge"},
		"DNS outside the services": {all: "skydns_server: 10.96.0.10", want: "error dns"},
		"manual DNS with no one":   {all: "dns_mode: manual", want: "error dns"},
		"no_proxy":                 {all: `http_proxy: "http://proxy", no_proxy: a`, want: "warning proxy"},
	})
}
