package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func terraformSample(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "orchestrator", "internal", "config", "terraform", "testdata", name))
	require.NoError(t, err)
	return path
}

// eachWayToTerraform gives the arguments that name a source by the flag, and by cluster.yaml.
func eachWayToTerraform(t *testing.T, source string) [][]string {
	return [][]string{{"--terraform", source}, {"-f", clusterFile(t, fmt.Sprintf("terraform: %q\n", source))}}
}

func (p filePlan) settingAsJSON(t *testing.T, key string) string {
	for _, s := range p.Settings {
		if s.Key == key {
			text, err := json.Marshal(s.Value)
			require.NoError(t, err)
			return string(text)
		}
	}
	return ""
}

func pipeIn(t *testing.T, path string) {
	file, err := os.Open(path)
	require.NoError(t, err)
	before := os.Stdin
	os.Stdin = file
	t.Cleanup(func() { os.Stdin, _ = before, file.Close() })
}

var controlPlaneRoles, workerRoles = []string{"control-plane", "etcd"}, []string{"worker"}

func TestTerraformOnAWS(t *testing.T) {
	newRoot(t)
	named := func(address string, roles []string) host {
		return host{"ip-" + strings.ReplaceAll(address, ".", "-") + ".eu-west-3.compute.internal", address, roles}
	}
	const login = `"ansible_user": "ubuntu", "ansible_port": 22, "bastion": "jump@203.0.113.10:2222",
		"bastionHostKey": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIp2i9goJRz8oRjO1da54aVcv+XCk+/Dh114sOnjpptf"`
	for _, args := range eachWayToTerraform(t, terraformSample(t, "aws-bastion.json")) {
		p := planOfFile(t, 0, args...)
		require.Equal(t, "heron", p.Name)
		require.Equal(t, []host{
			named("10.40.1.11", controlPlaneRoles), named("10.40.2.12", controlPlaneRoles), named("10.40.3.13", controlPlaneRoles),
			named("10.40.1.21", workerRoles), named("10.40.2.22", workerRoles),
		}, p.Hosts)
		require.Equal(t, `"aws"`, p.settingAsJSON(t, "terraform.provider"))
		require.Equal(t, "map[address:api.heron.example.com port:6443] from Terraform", p.variable("loadbalancer_apiserver"))
		require.Equal(t, "[k8s.heron.example.com] from Terraform", p.variable("supplementary_addresses_in_ssl_keys"))
		require.Empty(t, p.variable("cloud_provider"))
		require.JSONEq(t, `{`+login+`, "ansible_host": "10.40.2.12", "ip": "10.40.2.12", "node_labels": {"example.com/tier": "control"},
			"hostKey": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILY3Y1MVtopp2kzQdohammIp/GHZ0H5SXhJQJumWpbFQ"}`, p.settingAsJSON(t, "terraform.hosts."+p.Hosts[1].Name))
		require.JSONEq(t, `{`+login+`, "ansible_host": "10.40.1.21", "ip": "10.40.1.21"}`, p.settingAsJSON(t, "terraform.hosts."+p.Hosts[3].Name))
		require.Contains(t, fmt.Sprint(p.Findings), "{terraform-workers notice")
	}
}

func TestTerraformOnHetzner(t *testing.T) {
	newRoot(t)
	key := fmt.Sprintf(`"ansible_ssh_private_key_file": %q`, filepath.Join(os.Getenv("HOME"), ".ssh", "plover"))
	for _, args := range eachWayToTerraform(t, terraformSample(t, "hetzner-static-workers.json")) {
		p := planOfFile(t, 0, args...)
		require.Equal(t, "plover", p.Name)
		require.Equal(t, []host{
			{"plover-cp-2", "198.51.100.12", controlPlaneRoles}, {"plover-cp-1", "198.51.100.11", controlPlaneRoles}, {"plover-cp-3", "198.51.100.13", controlPlaneRoles},
			{"plover-general-1", "198.51.100.21", workerRoles}, {"plover-general-2", "198.51.100.22", workerRoles}, {"plover-kata-1", "198.51.100.31", workerRoles},
		}, p.Hosts)
		require.Equal(t, `"hetzner" "4200017"`, p.settingAsJSON(t, "terraform.provider")+" "+p.settingAsJSON(t, "terraform.networkID"))
		require.Equal(t, "map[address:198.51.100.5 port:6443] from Terraform", p.variable("loadbalancer_apiserver"))
		require.Equal(t, "http://proxy.example.com:3128 from Terraform", p.variable("https_proxy"))
		require.Equal(t, "192.168.20.0/24,.example.com from Terraform", p.variable("additional_no_proxy"))
		require.JSONEq(t, `{`+key+`, "ansible_user": "root", "ansible_port": 22, "ansible_host": "198.51.100.21", "ip": "192.168.20.21"}`,
			p.settingAsJSON(t, "terraform.hosts.plover-general-1"))
		require.JSONEq(t, `{`+key+`, "ansible_user": "deploy", "ansible_port": 2200, "ansible_host": "198.51.100.31", "ip": "198.51.100.31",
			"node_labels": {"example.com/runtime": "kata"}, "kubelet_max_pods": 60, "eviction_hard": {"memory.available": "200Mi"},
			"system_cpu_reserved": "300m", "system_memory_reserved": "600Mi"}`, p.settingAsJSON(t, "terraform.hosts.plover-kata-1"))
		require.Empty(t, p.Findings)
		stdout, stderr := kud(t, 0, append([]string{"kud", "plan", "--debug"}, args...)...)
		require.NotContains(t, stdout+stderr, "never-to-be-logged")
	}
}

func TestAnEmptyTerraformOutputIsNoCluster(t *testing.T) {
	newRoot(t)
	for _, args := range eachWayToTerraform(t, terraformSample(t, "empty-output.json")) {
		p := planOf(t, 2, args...)
		require.Contains(t, p.said(), "the output kubeone_hosts is missing")
		require.Empty(t, p.Hosts)
	}
}

func TestClusterYAMLBeatsTerraform(t *testing.T) {
	newRoot(t)
	source := terraformSample(t, "hetzner-static-workers.json")
	p := planOfFile(t, 0, "--terraform", source, "-f", clusterFile(t, inlineHost+
		"name: mine\nskipChecks: [ssh-key]\nssh: {user: me, port: 2022, key: /id}\napi: {endpoint: 'k8s.example.com:443'}\nproxy: {https: 'http://mine:8080'}\n"))
	require.Equal(t, "mine", p.Name)
	require.Len(t, p.Hosts, 6)
	require.Equal(t, "k8s.example.com from cluster.yaml", p.variable("apiserver_loadbalancer_domain_name"))
	require.Equal(t, "http://mine:8080 from cluster.yaml", p.variable("https_proxy"))
	require.Equal(t, "http://proxy.example.com:3128 from Terraform", p.variable("http_proxy"))
	require.Contains(t, p.settingAsJSON(t, "terraform.hosts.plover-kata-1"), `"ansible_port":2022,"ansible_ssh_private_key_file":"/id","ansible_user":"me"`)

	p = planOfFile(t, 0, "--terraform", source, "-e", `{"loadbalancer_apiserver": {"address": "192.0.2.9"}}`)
	require.Empty(t, p.variable("apiserver_loadbalancer_domain_name"))

	require.Equal(t, []string{"cluster.yaml:4 cluster-file"}, planOfFile(t, 2, "-f", clusterFile(t, inlineHost+"terraform: out.json\n")).errors())
	require.Contains(t, planOf(t, 2, "--terraform", source, "--all-in-one").said(), "Give one of them")
}

func TestFaultsAreFoundInTerraformsOutput(t *testing.T) {
	newRoot(t)
	source := write(t, filepath.Join(t.TempDir(), "out.json"), `{"kubeone_hosts": {"value": {"control_plane": {"untaint": true,
		"public_address": ["192.0.2.1"],
		"labels": {"no label": ""}}}}, "proxy": {"value": {"http": "http://me:hush-hush@proxy:3128"}}}`)
	for _, args := range eachWayToTerraform(t, source) {
		p := planOfFile(t, 2, append(args, "-e", "cloud_provider=external external_cloud_provider=manual")...)
		require.ElementsMatch(t, []string{"out.json:3 node-labels", "out.json:2 terraform-hostnames"}, p.errors())
		require.NotContains(t, fmt.Sprint(p), "hush")
	}
}

func TestOwnSSHArgumentsCannotDropAPinnedKey(t *testing.T) {
	newRoot(t)
	file := clusterFile(t, fmt.Sprintf("terraform: %q\n", terraformSample(t, "aws-bastion.json")))
	vars := write(t, filepath.Join(filepath.Dir(file), "group_vars", "all.yml"), "ansible_ssh_common_args: -4\n")
	require.Equal(t, []string{"all.yml:1 host-keys"}, planOfFile(t, 2, "-f", file).errors())
	write(t, vars, "ansible_ssh_common_args: -4 {{ kud_ssh_args }}\n")
	planOfFile(t, 0, "-f", file)
}

func TestTerraformFromAFolderAndAPipe(t *testing.T) {
	bin := filepath.Join(newRoot(t), "..", "..", "bin")
	folder := t.TempDir()
	// Each program prints the folder's file of its name.
	for program, sample := range map[string]string{"terraform": "aws-bastion.json", "tofu": "hetzner-static-workers.json"} {
		require.NoError(t, os.Chmod(write(t, filepath.Join(bin, program), "#!/bin/sh\n[ \"$1 $2\" = 'output -json' ] && cat "+program+".json\n"), 0o700))
		require.NoError(t, os.Symlink(terraformSample(t, sample), filepath.Join(folder, program+".json")))
	}
	require.Equal(t, "heron", planOfFile(t, 0, "--terraform", folder).Name)
	write(t, filepath.Join(folder, ".terraform.lock.hcl"), `# This file is maintained automatically by "tofu init".`)
	write(t, filepath.Join(folder, "group_vars", "terraform_kata_hosts.yml"), "node_taints: [nonsense]\n")
	p := planOfFile(t, 2, "--terraform", folder)
	require.Equal(t, "plover", p.Name)
	require.Equal(t, []string{"terraform_kata_hosts.yml:1 node-labels"}, p.errors())
	require.Contains(t, planOf(t, 2, "--terraform", t.TempDir()).said(), "`terraform output -json`: exit status 1: cat: terraform.json")

	for _, args := range eachWayToTerraform(t, "-") {
		pipeIn(t, terraformSample(t, "hetzner-static-workers.json"))
		require.Len(t, planOfFile(t, 0, args...).Hosts, 6)
	}
}

// These records are in the stored format.
func TestTheNameAloneFindsTerraform(t *testing.T) {
	record := filepath.Join(newRoot(t), "state.json")
	write(t, record, fmt.Sprintf(`{"format": 1, "inventory": %[1]q, "terraform": {"source": %[1]q}}`, terraformSample(t, "aws-bastion.json")))
	require.Len(t, planOfFile(t, 0, "--name", "edge").Hosts, 5)

	const piped = `{"format": 1, "inventory": %q, "terraform": {"source": "-", "copy": {"dir": "/infra", "leftOut": [%s],
		"outputs": {"kubeone_hosts": {"value": {"control_plane": {"hostnames": ["kept"], "public_address": ["192.0.2.7"]}}}}}}}`
	write(t, record, fmt.Sprintf(piped, record, ""))
	require.Equal(t, []host{{"kept", "192.0.2.7", controlPlaneRoles}}, planOfFile(t, 0, "--name", "edge").Hosts)
	write(t, record, fmt.Sprintf(piped, record, `"proxy"`))
	require.Contains(t, planOf(t, 2, "--name", "edge").said(), "kept no copy of proxy")
}

func TestInitLeavesTheNameToTerraform(t *testing.T) {
	newRoot(t)
	file := filepath.Join(t.TempDir(), "cluster.yaml")
	kud(t, 0, "kud", "init", "-f", file, "--terraform", terraformSample(t, "aws-bastion.json"))
	require.Equal(t, "heron", planOfFile(t, 0, "-f", file).Name)
}
