package pdf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

const twoNodes = `- &first
  name: one
  ip: 10.10.10.3
  memory: 8192
  cpus: 2
  roles: [kube_control_plane, ETCD, ovn-central]
- <<: *first
  name: two
  ip: 10.10.10.4
  roles: [kube-node]
  volumes:
    - {name: sdb, size: 50, mount: /data/}
    - {name: sdc, size: 5, mount: /logs}
`

func loadPDF(t *testing.T, name, content string) ([]config.Host, finding.Findings) {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return Load(path)
}

func TestPDFGivesGroupsAndAddresses(t *testing.T) {
	hosts, found := loadPDF(t, "default.yml", twoNodes)
	require.Empty(t, found)
	require.Equal(t, []string{"etcd", "k8s-cluster", "kube-master", "ovn-central"}, hosts[0].Groups)
	require.Equal(t, []string{"k8s-cluster", "kube-node"}, hosts[1].Groups)
	require.Equal(t, map[string]any{"ansible_host": "10.10.10.4", "ip": "10.10.10.4"}, config.Values(hosts[1].Vars))
}

func TestAnsiblesInventoriesAreNoPDF(t *testing.T) {
	for _, content := range []string{"", "[all]\nn1\n", "---\nall:\n  hosts:\n    n1:\n      list:\n- a\n", `{"all": {}}`,
		"#!/bin/sh\necho {}\n"} {
		hosts, found := loadPDF(t, "hosts", content)
		require.Empty(t, hosts)
		require.Empty(t, found)
	}
}

func TestPDFFaults(t *testing.T) {
	t.Setenv("NAME", "set")
	for _, c := range []struct{ old, text, want string }{
		{twoNodes, "", "error 1 the file is no list of nodes"},
		{twoNodes, "all: {}", "error 1 the file is no list of nodes"},
		{twoNodes, "- one", "error 1 node must be a map"},
		{"  cpus: 2", "\tcpus: 2", "error 5 this is no valid YAML"},
		{"  ip: 10.10.10.3\n", "", "error 1 node lacks the key ip"},
		{"volumes", "volums", `error 11 the key "volums" is unknown`},
		{"two", "one", "error 8 node.name is the same as in line 2"},
		{"two", "no", "error 8 node.name is no name"},
		{"two", "${NAME}", "error 8 node.name is no name"},
		{"10.10.10.4", "10.10.10.3", "error 9 node.ip is the same as in line 3"},
		{"10.10.10.4", "127.0.0.1", "error 9 node.ip is no IPv4 address"},
		{"8192", "8G", "error 4 node.memory is no number"},
		{"cpus: 2", "cpus: 010", "error 5 node.cpus is no number"},
		{"[kube-node]", "[]", "error 10 node.roles is empty"},
		{"[kube-node]", "[kubenode]", "error 10 node.roles has an unknown role"},
		{"[kube-node]", "[bastion]", "error 10 node.roles holds one of kud's own"},
		{"sdc", "sdb", "error 13 node.volumes.name is the same"},
		{"size: 5,", "size: 0,", "error 13 node.volumes.size is no number"},
		{"/logs", "/data", "error 13 node.volumes.mount is the same"},
		{"/logs", "/logs/..", "error 13 node.volumes.mount is no folder"},
		{"10.10.10.4", "10.10.11.4", "warning 9 two is outside 10.10.10.0/24"},
		{"10.10.10.4", "10.10.10.1", "warning 9 two has an address that"},
		{"[kube-node]", "[virtlet]", "warning 10 two is no member"},
	} {
		_, found := loadPDF(t, "pdf.yml", strings.Replace(twoNodes, c.old, c.text, 1))
		require.NotEmpty(t, found, c.want)
		require.Contains(t, fmt.Sprintf("%s %d %s", found[0].Severity, found[0].Line, found[0].Message), c.want)
	}
}
