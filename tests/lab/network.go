package lab

import (
	"context"
	"fmt"
	"strings"

	"kud/tests/lab/internal/host"
)

const (
	controllerAddress = "10.77.0.1"
	controllerMAC     = "02:00:0a:4d:00:01"
	bastionAddress    = "10.77.0.2"
	nodeAddresses     = "10.77.0.11-10.77.0.254"
	mirrorAddress     = controllerAddress + ":8080"
	registryAddress   = controllerAddress + ":5000"

	maxNodes = 32
)

func numberedNode(index int) Node {
	return Node{Name: fmt.Sprintf("node%d", index+1), Address: fmt.Sprintf("10.77.0.%d", 11+index)}
}

// createNetwork joins every host to a bridge in the controller's namespace. No device ever is in the machine's own.
func (b builder) createNetwork(ctx context.Context) error {
	controller := b.dir.controller()
	if err := controller.Create(ctx); err != nil {
		return err
	}
	// A bridge without an address of its own takes its lowest port's, which would change when that node dies.
	err := feed(ctx, controller, "ip -batch -", "link add lab0 address "+controllerMAC+" type bridge",
		"address add "+controllerAddress+"/24 dev lab0", "link set lab0 up")
	if err != nil {
		return err
	}
	// With forwarding on and no route out, a node that tries the internet is refused instead of left waiting.
	if err := feed(ctx, controller, "tee /proc/sys/net/ipv4/ip_forward", "1"); err != nil {
		return err
	}
	for _, h := range b.hosts() {
		if err := b.host(h).connect(ctx); err != nil {
			return err
		}
		if b.options.Minimal {
			if err := b.routePods(ctx, h); err != nil {
				return err
			}
		}
	}
	if b.Bastion == nil {
		return nil
	}
	return feed(ctx, controller, "nft -f -", "add table ip lab",
		"add chain ip lab output { type filter hook output priority 0; }",
		"add rule ip lab output ip daddr "+nodeAddresses+" ct state new reject")
}

// feed runs a command in a namespace with the lines as its input.
func feed(ctx context.Context, ns host.NetNS, command string, lines ...string) error {
	cmd := ns.Command(ctx, strings.Fields(command)...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	return host.Run(cmd)
}
