//go:build lab

package e2e

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

type object = map[string]any

// terraformOutput holds the values of outputs, by name.
type terraformOutput object

// hostKey returns a host's public key in KubeOne's form.
func (s *site) hostKey(t *testing.T, host string) string {
	return strings.Fields(s.on(t, host, "cat /etc/ssh/ssh_host_ed25519_key.pub"))[1]
}

// terraformGroup describes nodes as one of KubeOne's host groups, with every key pinned.
func (s *site) terraformGroup(t *testing.T, nodes ...lab.Node) object {
	var names, addresses, keys []string
	for _, node := range nodes {
		names, addresses, keys = append(names, node.Name), append(addresses, node.Address), append(keys, s.hostKey(t, node.Name))
	}
	group := object{"hostnames": names, "private_address": addresses, "ssh_hosts_keys": keys, "ssh_user": "kud", "ssh_private_key_file": s.SSHKey()}
	if s.Bastion != nil {
		group["bastion"], group["bastion_host_key"] = s.Bastion.Address, s.hostKey(t, s.Bastion.Name)
	}
	return group
}

// terraformOutput describes the cluster "lab": the first node as a control plane that runs pods, and these workers.
func (s *site) terraformOutput(t *testing.T, workers ...lab.Node) terraformOutput {
	controlPlane := s.terraformGroup(t, s.Nodes[0])
	controlPlane["cluster_name"], controlPlane["untaint"] = "lab", true
	return terraformOutput{
		"kubeone_hosts":          object{"control_plane": controlPlane},
		"kubeone_static_workers": object{"general": s.terraformGroup(t, workers...)},
	}
}

func (o terraformOutput) controlPlane() object {
	return o["kubeone_hosts"].(object)["control_plane"].(object)
}

func (o terraformOutput) json(t *testing.T) []byte {
	outputs := object{}
	for name, value := range o {
		outputs[name] = object{"sensitive": false, "value": value}
	}
	content, err := json.MarshalIndent(outputs, "", "  ")
	require.NoError(t, err)
	return content
}

// writeTerraform puts the output beside the lab's group_vars, and returns its path.
func (j *job) writeTerraform(output terraformOutput) string {
	return j.write(j.path("output.json"), string(output.json(j.t)))
}

// machineDeploymentAPI has the names and the open schema that machine-controller's definition has.
const machineDeploymentAPI = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinedeployments.cluster.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for a test"}
spec:
  group: cluster.k8s.io
  scope: Namespaced
  names: {kind: MachineDeployment, plural: machinedeployments}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// TestTerraform builds a cluster behind a bastion from Terraform's output, on the stand-in for kubespray.
func TestTerraform(t *testing.T) {
	const passphrase, token = "never-to-be-logged", "cloud-token-of-the-workers"
	s := boot(t, standIn(t), lab.Options{Bastion: true})
	j := s.newJob(t, "KUD_KATA=false", "KUD_HEALTH_TIMEOUT=2m", "KUD_ADDON_TIMEOUT=30s")
	first, second := s.Nodes[0], s.Nodes[1]
	otherKey := s.hostKey(t, second.Name)

	// A key that ssh remembers does not make up for a wrong pin.
	output := s.terraformOutput(t)
	remember := func(key, bastionKey string) {
		j.write(j.path("known_hosts"), first.Address+" ssh-ed25519 "+key+"\n"+s.Bastion.Address+" ssh-ed25519 "+bastionKey+"\n")
	}
	remember(s.hostKey(t, first.Name), s.hostKey(t, s.Bastion.Name))
	output.controlPlane()["ssh_hosts_keys"] = []string{otherKey}
	j.kud(2, "apply", "--terraform", j.writeTerraform(output)).requireSaid("node1: Host key verification failed")
	output = s.terraformOutput(t)
	output.controlPlane()["bastion_host_key"] = otherKey
	j.kud(2, "apply", "--terraform", j.writeTerraform(output)).requireSaid("node1: at the bastion: Host key verification failed")
	require.NoFileExists(t, j.path("state.json"))

	// The pins also hold behind cluster.yaml's bastion, and beside the user's own arguments.
	const head = "apiVersion: kud/v1\nkind: Cluster\nname: lab\n"
	for _, own := range []string{"", "kubespray: {vars: {ansible_ssh_common_args: '-4 {{ kud_ssh_args }}'}}\n"} {
		file := j.write(j.path("cluster.yaml"), head+own+"terraform: output.json\nbastion: {address: "+s.Bastion.Address+", user: kud}\n")
		j.writeTerraform(output)
		j.kud(0, "check", "-f", file)
		wrong := s.terraformOutput(t)
		wrong.controlPlane()["ssh_hosts_keys"] = []string{otherKey}
		j.writeTerraform(wrong)
		j.kud(2, "check", "-f", file).requireSaid("node1: Host key verification failed")
	}

	// As after a rebuild: the right pins win over what ssh remembers.
	remember(otherKey, otherKey)
	set := object{"replicas": 2, "providerSpec": object{
		"operatingSystem": "ubuntu", "labels": object{"tier": "burst"}, "cloudProviderSpec": object{"serverType": "cx23", "token": token},
	}}
	describe := func(sets object, workers ...lab.Node) terraformOutput {
		output := s.terraformOutput(t, workers...)
		output["kubeone_workers"], output["passphrase"] = sets, passphrase
		controlPlane := output.controlPlane()
		controlPlane["cloud_provider"] = "hetzner"
		controlPlane["labels"], controlPlane["annotations"] = object{"example.com/retired-": ""}, object{"example.com/note": "{{ as it is }}"}
		return output
	}
	both := object{"pool-a": set, "pool-b": set}
	r := j.kud(0, "apply", "--terraform", j.writeTerraform(describe(both))).requireSaid("were not created (pool-a, pool-b)", "through an SSH tunnel")
	t.Log(&r.stdout, &r.stderr)
	require.Equal(t, "node/node1", s.kubectl(t, "get nodes -o name"))
	require.Equal(t, "{{ as it is }}", s.kubectl(t, `get node node1 -o 'jsonpath={.metadata.annotations.example\.com/note}'`))

	// A new worker, and the API of MachineDeployments. The name alone finds the output.
	s.kubectl(t, "label node node1 example.com/retired=yes")
	j.writeTerraform(describe(both, second))
	j.kud(0, "apply", "--name", "lab", "--manifests", j.write(filepath.Join(j.home, "api.yaml"), machineDeploymentAPI))
	require.Equal(t, "node/node1\nnode/node2", s.kubectl(t, "get nodes -o name"))
	require.Empty(t, s.kubectl(t, "get nodes -l example.com/retired -o name"))
	deployments := func() string {
		return s.kubectl(t, `-n kube-system get machinedeployments -o 'jsonpath={range .items[*]}{.metadata.name} {.spec.replicas} `+
			`{.spec.template.spec.providerSpec.value.cloudProvider} {.spec.template.spec.versions.kubelet};{end}'`)
	}
	rest := " 2 hetzner " + strings.TrimPrefix(s.on(t, first.Name, "kubelet --version"), "Kubernetes v") + ";"
	require.Equal(t, "pool-a"+rest+"pool-b"+rest, deployments())

	s.kubectl(t, "-n kube-system delete machinedeployment pool-a")
	j.kud(0, "apply", "--name", "lab", "--prune").requireSaid("MachineDeployment kube-system/pool-a is gone")
	require.Equal(t, "pool-a"+rest+"pool-b"+rest, deployments())

	// From a pipe, with cluster.yaml for the lab's variables.
	file := j.write(j.path("cluster.yaml"), head+"terraform: '-'\n")
	piped := j.command("apply", "-f", file, "--prune")
	piped.Stdin = bytes.NewReader(describe(object{"pool-a": set}, second).json(t))
	require.NoError(t, piped.Start())
	piped.requireExit(0)
	require.Equal(t, "pool-a"+rest, deployments())
	j.kud(2, "apply", "--name", "lab").requireSaid("kept no copy of kubeone_workers")
	j.kud(0, "status", "--name", "lab", "-o", "json").requireSaid(`"health": "ready"`)
	j.kud(0, "test", "--name", "lab", "--skip-check", "health")

	bundle := filepath.Join(j.home, "bundle.tar.gz")
	j.kud(0, "support-bundle", "--name", "lab", bundle)
	packed, err := exec.Command("tar", "-xzOf", bundle).Output()
	require.NoError(t, err)
	require.Contains(t, string(packed), "applied MachineDeployment kube-system/pool-a")
	for _, secret := range []string{passphrase, token} {
		require.False(t, strings.Contains(string(packed)+j.read(j.path("state.json"))+j.read(j.path("log", "events.jsonl")), secret), secret)
	}
}
