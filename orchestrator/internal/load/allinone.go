package load

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// allInOne stands in a record for the inventory of this machine.
const allInOne = "all-in-one"

// writeAllInOneInventory makes this machine the only node. It connects locally, where aio.sh made and authorised an SSH key.
func writeAllInOneInventory(in plan.Input, work workdir.Dir) (string, error) {
	address, err := ownAddress(in.Config.NodeAddress, in.Record)
	if err != nil {
		return "", finding.Refuse("node-address", err.Error(), "Set --address or OVN_CENTRAL_IP_ADDRESS to this machine's IPv4 address.")
	}
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	name = strings.ToLower(name)
	hosts := ansible.Group("all", map[string]any{name: map[string]any{
		"ansible_host": address, "ip": address, "ansible_connection": "local",
		// kud's own Python comes first on PATH, and lacks the package manager's bindings.
		"ansible_python_interpreter": "/usr/bin/python3",
	}})
	for _, group := range []string{"kube_control_plane", "kube_node", "etcd", "ovn-central", "ovn-controller", "virtlet", "cmk"} {
		maps.Copy(hosts, ansible.Group(group, map[string]any{name: nil}))
	}
	// The user's variables are beside the cluster's state.
	return writeInventory(work.Path(allInOne), hosts, string(in.Folder), []string{"group_vars"})
}

func ownAddress(given string, record state.Record) (string, error) {
	if given != "" {
		if address, err := netip.ParseAddr(given); err != nil || !address.Is4() {
			return "", fmt.Errorf("%q is no IPv4 address", given)
		}
		return given, nil
	}
	if record.Installed && record.Inventory == allInOne && len(record.Addresses) == 1 {
		return record.Addresses[0], nil
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return "", err
	}
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return network.IP.String(), nil
		}
	}
	return "", errors.New("this machine has no IPv4 address")
}
