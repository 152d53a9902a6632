package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// pdfOfKUD has KUD's roles, network and volumes.
const pdfOfKUD = `---
# Two nodes
- name: "head"
  ip: "10.10.10.3"
  memory: 8192
  cpus: 2
  roles:
    - kube-master
    - etcd
    - ovn-central
- name: "compute"
  ip: "10.10.10.4"
  memory: 65536
  cpus: 16
  volumes:
    - name: sdb
      size: 50
      mount: /var/lib/docker/
  roles:
    - kube-node
    - ovn-controller
    - virtlet
    - cmk
`

func TestPDFIsAnInventory(t *testing.T) {
	folder := newRoot(t)
	dir := filepath.Join(t.TempDir(), "lab")
	path := write(t, filepath.Join(dir, "pdf.yml"), pdfOfKUD)
	write(t, filepath.Join(dir, "group_vars", "k8s-cluster.yml"), "container_manager: docker\n")
	write(t, filepath.Join(folder, "state.json"), fmt.Sprintf(`{"format": 1, "inventory": %q}`, path))
	for _, args := range [][]string{
		{"-i", path},
		{"-i", write(t, filepath.Join(dir, "pdf.yml.mini"), "\ufeff"+strings.ReplaceAll(pdfOfKUD, "\n", "\r\n"))},
		{"-f", write(t, filepath.Join(dir, "cluster.yaml"), fileHead+"inventory: pdf.yml\n")},
		{"--name", "edge"},
	} {
		p := planOfFile(t, 0, args...)
		require.Equal(t, []host{{"head", "10.10.10.3", controlPlaneRoles}, {"compute", "10.10.10.4", workerRoles}}, p.Hosts)
		require.Contains(t, p.variable("container_manager"), "docker", "KUD's group_vars apply")
		require.Empty(t, p.Findings)
	}
}

func TestFaultsHaveTheirLinesInPDF(t *testing.T) {
	newRoot(t)
	path := write(t, filepath.Join(t.TempDir(), "pdf.yml"), strings.NewReplacer("10.10.10.3", "10.10.10", "kube-node", "kube-nod").Replace(pdfOfKUD))
	require.Equal(t, []string{"pdf.yml:4 pdf", "pdf.yml:20 pdf"}, planOfFile(t, 2, "-i", path).errors())
	_, stderr := kud(t, 2, "kud", "apply", "-f", clusterFile(t, fmt.Sprintf("inventory: %q\n", path)))
	require.Contains(t, stderr, path+":20: node.roles has an unknown role")

	// This one is the planner's: the address is in the pods' range.
	write(t, path, strings.ReplaceAll(pdfOfKUD, "10.10.10.4", "10.233.64.4"))
	require.Contains(t, fmt.Sprint(planOfFile(t, 2, "-i", path).errors()), "pdf.yml:12 ")
}
