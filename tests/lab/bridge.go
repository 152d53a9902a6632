package lab

import (
	"context"
	"fmt"
)

// The pod network that the nodes of a minimal stack bring with them.
const (
	serviceSubnet = "10.233.0.0/18"
	podSubnet     = "10.233.64.0/18"
)

// podRange is the part of podSubnet from which a node gives out addresses. It is fixed, not the node's podCIDR, so the
// routes can be laid before there is a cluster.
func podRange(index int) string { return fmt.Sprintf("10.233.%d.0/24", 65+index) }

// writeBridge has the network put in place whenever the kubelet starts, so that it survives a reset of the node.
func (b builder) writeBridge(index int, h Node) error {
	const kept = "/usr/share/kud-lab/pods.conflist"
	network, err := render("pods.conflist", podRange(index))
	if err != nil {
		return err
	}
	return writeFiles(b.dir.path("hosts", h.Name), map[string]string{
		"upper" + kept: network,
		"upper/usr/lib/systemd/system/kubelet.service.d/lab.conf": "[Service]\nExecStartPre=/usr/bin/install -D -m 644 " + kept + " /etc/cni/net.d/10-lab.conflist\n",
	})
}

func (b builder) routePods(ctx context.Context, h Node) error {
	ns := b.dir.netns(h.Name)
	var routes []string
	for i, peer := range b.Nodes {
		if peer != h {
			routes = append(routes, fmt.Sprintf("route add %s via %s", podRange(i), peer.Address))
		}
	}
	if err := feed(ctx, ns, "ip -batch -", routes...); err != nil {
		return err
	}
	// The controller has no route to pods, as on a real network, so they reach it, and get its refusals, under their
	// node's address.
	return feed(ctx, ns, "nft -f -", "add table ip lab",
		"add chain ip lab postrouting { type nat hook postrouting priority 100; }",
		fmt.Sprintf("add rule ip lab postrouting ip saddr %s ip daddr != { %[1]s, %s } masquerade", podSubnet, nodeAddresses))
}
