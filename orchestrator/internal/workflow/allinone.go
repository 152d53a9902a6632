package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"kud/orchestrator/internal/finding"
)

// allInOne stands in a record for the inventory of this machine.
const allInOne = "all-in-one"

// writeAllInOneInventory makes this machine the only node. It connects locally,
// where aio.sh made and authorised an SSH key.
func (s *session) writeAllInOneInventory() (string, error) {
	address, err := s.ownAddress()
	if err != nil {
		return "", finding.Refuse("node-address", err.Error(), "Set --address or OVN_CENTRAL_IP_ADDRESS to this machine's IPv4 address.")
	}
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	name = strings.ToLower(name)
	member := map[string]any{"hosts": map[string]any{name: nil}}
	hosts := map[string]any{
		"all": map[string]any{"hosts": map[string]any{name: map[string]any{
			"ansible_host": address, "ip": address, "ansible_connection": "local",
			// kud's own Python comes first on PATH, and lacks the package manager's bindings.
			"ansible_python_interpreter": "/usr/bin/python3",
		}}},
	}
	for _, group := range []string{"kube_control_plane", "kube_node", "etcd", "ovn-central", "ovn-controller", "virtlet", "cmk"} {
		hosts[group] = member
	}
	content, err := json.Marshal(hosts)
	if err != nil {
		return "", err
	}
	// The user's variables are beside the cluster's state.
	dir := s.workPath(allInOne)
	path := filepath.Join(dir, "hosts.json")
	return path, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(path, content, 0o600),
		os.Symlink(s.input.Folder.Path("group_vars"), filepath.Join(dir, "group_vars")))
}

func (s *session) ownAddress() (string, error) {
	if given := s.Config.NodeAddress; given != "" {
		if address, err := netip.ParseAddr(given); err != nil || !address.Is4() {
			return "", fmt.Errorf("%q is no IPv4 address", given)
		}
		return given, nil
	}
	if record := s.input.Record; record.Installed && record.Inventory == allInOne && len(record.Addresses) == 1 {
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
