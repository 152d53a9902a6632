package network

import (
	"fmt"
	"math"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

// kubeadm's limits, in bits.
const (
	fewestServiceBits, mostServiceBits = 4, 20
	mostSubnetBits                     = 16
	defaultNodePrefix                  = 24
)

// CheckRangeSizes finds a range that is too small for the cluster, or too large for kubeadm.
func CheckRangeSizes(h *rule.Host) {
	for _, f := range families {
		if services, ok := rangeOf(h, f, f.services()); ok && !services.IsSingleIP() {
			if bits := f.bits - services.Bits(); bits < fewestServiceBits || bits > mostServiceBits {
				h.Report(rule.Asserted, f.services(), fmt.Sprintf("%s is %s, a size that kubeadm refuses", f.services(), services),
					fmt.Sprintf("Choose a prefix length from %d to %d.", f.bits-mostServiceBits, f.bits-fewestServiceBits))
			}
		}
		checkNodeSubnets(h, f)
	}
	prefix, known := h.Get(ipv4.nodePrefix()).Number()
	pods, counted := h.Get("kubelet_max_pods").Number()
	if room := math.Exp2(float64(ipv4.bits-prefix)) - 2; known && counted && uses(h, ipv4) && h.Plugin().IsNot("calico", "none") &&
		float64(pods) > room {
		h.Report(rule.Ignorable, h.Blame("kubelet_max_pods", ipv4.nodePrefix()),
			fmt.Sprintf("kubelet_max_pods is %d, but with %s %d a node has addresses for %.0f", pods, ipv4.nodePrefix(), prefix,
				max(room, 0)),
			"Lower either of them.")
	}
}

func checkNodeSubnets(h *rule.Host, f *family) {
	pods, ok := rangeOf(h, f, f.pods())
	prefix, known := h.Get(f.nodePrefix()).Number()
	if !ok || pods.IsSingleIP() || !h.Plugin().Known() {
		return
	}
	blamed := h.Blame(f.pods(), f.nodePrefix())
	if h.Plugin().Is("calico") && !h.Get("calico_ipam_host_local").On() {
		// Calico cuts its own blocks, but kubeadm still applies its default to an IPv4 range.
		if spare := defaultNodePrefix - pods.Bits(); f == ipv4 && h.Get("calico_ipam_host_local").Off() &&
			(spare < 0 || spare > mostSubnetBits) {
			h.Report(rule.Broken, f.pods(), fmt.Sprintf("%s is %s, a size that kubeadm refuses", f.pods(), pods),
				"Choose a prefix length from 8 to 24.")
		}
		return
	}
	count := max(len(h.Nodes), len(h.Inventory.Groups["k8s_cluster"]))
	switch subnets := math.Exp2(float64(prefix - pods.Bits())); {
	case !known:
	case h.Get(f.nodePrefix()).Kind() == hostvars.Text && h.Plugin().IsNot("calico"):
		h.Report(rule.Asserted, f.nodePrefix(), f.nodePrefix()+" is text, and kubespray calculates with it",
			fmt.Sprintf(`Write it without quotes. With -e, use JSON: -e '{"%s": %d}'.`, f.nodePrefix(), prefix))
	case prefix > f.bits:
		h.Report(rule.Fatal, f.nodePrefix(), fmt.Sprintf("%s is %d, which is no prefix length of %s", f.nodePrefix(), prefix, f.name),
			fmt.Sprintf("kubespray's default is %v.", h.Facts.Defaults[f.nodePrefix()]))
	case subnets < float64(count):
		h.Report(rule.Asserted, blamed, fmt.Sprintf("%s, %s, has room for %.0f of the %d nodes with %s %d",
			f.pods(), pods, math.Floor(subnets), count, f.nodePrefix(), prefix),
			fmt.Sprintf("Widen the range, or raise %s.", f.nodePrefix()))
	case prefix-pods.Bits() > mostSubnetBits && h.Plugin().IsNot("kube-ovn"):
		h.Report(rule.Asserted, blamed,
			fmt.Sprintf("%s, %s, holds more subnets of %s %d than kubeadm allows", f.pods(), pods, f.nodePrefix(),
				prefix),
			fmt.Sprintf("Keep the two prefix lengths at most %d apart.", mostSubnetBits))
	}
}
