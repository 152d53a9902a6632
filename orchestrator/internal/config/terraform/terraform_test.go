package terraform

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

const sampleKey = "AAAAC3NzaC1lZDI1NTE5AAAAIIp2i9goJRz8oRjO1da54aVcv+XCk+/Dh114sOnjpptf"

func read(content string) (config.Config, finding.Findings) {
	var cfg config.Config
	found := parse(origin{name: "out.json", dir: "/infra"}, []byte(content), &cfg)
	return cfg, found
}

func mustRead(t *testing.T, content string) config.Config {
	t.Helper()
	cfg, found := read(content)
	require.Empty(t, found)
	return cfg
}

// outputWith has one control-plane host with further fields in line 2, and further outputs in line 3.
func outputWith(fields, outputs string) string {
	return `{"kubeone_hosts": {"value": {"control_plane": {"public_address": ["192.0.2.1"]` + "\n" + fields + "}}}\n" + outputs + "}"
}

func sample(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(content)
}

// meaning leaves out the lines.
func meaning(cfg config.Config) string {
	all := []any{config.Values(cfg.File.Variables), cfg.Terraform}
	for _, host := range cfg.File.Hosts {
		all = append(all, host.Name, host.Groups, host.EtcdVolumeID, config.Values(host.Vars))
	}
	text, _ := json.Marshal(all)
	return string(text)
}

// The files in testdata/forms are what the two programs made of main.tf there.
func TestEveryFormReadsTheSame(t *testing.T) {
	plain := sample(t, "forms/terraform-output.json")
	cfg := mustRead(t, plain)
	require.Equal(t, "vol-0a", cfg.File.Hosts[0].EtcdVolumeID)
	require.Len(t, cfg.File.Hosts, 2)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	require.NoError(t, err)
	forms := map[string]string{"UTF-16 with CR LF": utf16, "byte order mark": "\ufeff" + plain}
	for _, name := range []string{"terraform-state.json", "terraform-show.json", "tofu-output.json", "tofu-state.json", "tofu-show.json"} {
		forms[name] = sample(t, "forms/"+name)
	}
	for name, content := range forms {
		require.Equal(t, meaning(cfg), meaning(mustRead(t, content)), name)
	}
}

func TestOutputsMayHaveTheNamesOfAStatesMembers(t *testing.T) {
	cfg := mustRead(t, outputWith("",
		`, "version": {"value": 4}, "outputs": {"value": 1}, "format_version": {"value": "1"}, "encrypted_data": {"value": ""}, "proxy": {"value": "mine"}`))
	require.Len(t, cfg.File.Hosts, 1)
	require.Empty(t, cfg.File.Variables)
}

func TestRefusals(t *testing.T) {
	workers := func(group string) string { return `, "kubeone_static_workers": {"value": {"a": {` + group + `}}}` }
	for want, content := range map[string]string{
		"out.json: it is empty":                                 " \r\n",
		"There are no outputs at all":                           "{}",
		"out.json: the output kubeone_hosts is missing":         `{"version": 4, "outputs": {"other": {"value": "hush"}}}`,
		"run `terraform apply` first":                           `{"format_version": "1.0"}`,
		"without a name":                                        `{"control_plane": {}}`,
		"encrypted state":                                       sample(t, "forms/tofu-encrypted.json"),
		"it is a plan":                                          `{"format_version": "1.2", "planned_values": {}}`,
		"no state of version 4":                                 `{"version": 3, "backend": {}}`,
		"out.json:2: it is no valid JSON":                       "{\nhush = 1}",
		"out.json:1: it is no valid JSON":                       `{"a": {"value": "hush`,
		"nested too deeply":                                     strings.Repeat("[", 20000),
		"larger than 64 MiB":                                    strings.Repeat(" ", maxBytes+1),
		"holds no outputs":                                      `["hush"]`,
		"kubeone_hosts has no value":                            `{"kubeone_hosts": {"control_plane": {}}}`,
		"control_plane has no host":                             `{"kubeone_hosts": {"value": {"control_plane": {"public_address": []}}}}`,
		":2: kubeone_hosts.control_plane.ssh_usr is no field":   outputWith(`, "ssh_usr": "hush"`, ""),
		":2: kubeone_hosts.control_plane.ssh_port must be":      outputWith(`, "ssh_port": 70000`, ""),
		"hostnames must be a list":                              outputWith(`, "hostnames": "hush"`, ""),
		"hostnames has a length of 2":                           outputWith(`, "hostnames": ["a", "b"]`, ""),
		"hostnames[0] is no name":                               outputWith(`, "hostnames": ["n[1:3]"]`, ""),
		"public_address is given twice":                         outputWith(`, "public_address": ["192.0.2.2"]`, ""),
		"bastion is no IP address":                              outputWith(`, "bastion": "me:hush@jump"`, ""),
		"ssh_hosts_keys[0] is no public SSH key":                outputWith(`, "ssh_hosts_keys": ["hush"]`, ""),
		"must be a file's path":                                 outputWith(`, "ssh_private_key_file": "-----BEGIN\nhush"`, ""),
		"which no control-plane host has":                       outputWith(`, "leader_ip": "192.0.2.9"`, ""),
		"cluster_name is no safe folder name":                   outputWith(`, "cluster_name": "../up"`, ""),
		"kube_reserved has an item":                             outputWith(`, "kubelet": {"kube_reserved": "cpu=1;memory=1Gi"}`, ""),
		"image_minimum_gc_age must be a time":                   outputWith(`, "kubelet": {"image_minimum_gc_age": "2d"}`, ""),
		":3: kubeone_static_workers.a.public_address[0] is the": outputWith("", workers(`"public_address": ["192.0.2.1"]`)),
		"has no other address":                                  outputWith("", workers(`"public_address": [""]`)),
		"endpoint is no HOST": outputWith("",
			`, "kubeone_api": {"value": {"endpoint": "https://hush:6443"}}`),
		"proxy.http is no URL":        outputWith("", `, "proxy": {"value": {"http": "http://me:hush/#@proxy"}}`),
		"names no control-plane host": outputWith("", `, "kud_etcd_volumes": {"value": {"other": "vol-1"}}`),
		"lacks replicas": outputWith("",
			`, "kubeone_workers": {"value": {"a": {"providerSpec": {"cloudProviderSpec": {"token": "hush"}}}}}`),
	} {
		cfg, found := read(content)
		require.ErrorContains(t, found.Err(), want)
		require.NotContains(t, found.Err().Error(), "hush")
		require.True(t, cfg.File.Broken, want)
	}
}

func TestHostsWithoutNamesKeepTheirsWhenAnotherGoes(t *testing.T) {
	names := func(addresses string) (names []string) {
		for _, host := range mustRead(t,
			outputWith("", `, "kubeone_static_workers": {"value": {"a": {"private_address": [`+addresses+`]}, "none": {}}}`)).File.Hosts {
			names = append(names, host.Name)
		}
		return names
	}
	require.Equal(t, []string{"node-192-0-2-1", "node-10-0-0-1", "w.example.com", "node-2001-db8--1"},
		names(`"10.0.0.1", "W.example.com", "2001:db8::1"`))
	require.Equal(t, []string{"node-192-0-2-1", "node-2001-db8--1"}, names(`"2001:db8::1"`))
}

func TestAGroupsFields(t *testing.T) {
	t.Setenv("OTHER_AGENT", "/run/agent")
	cfg := mustRead(t, outputWith(`, "hostnames": ["CP"], "untaint": true, "network_id": 42, "ipv6_addresses": [["2001:db8::1"]], "ssh_port": "2200", "bastion_port": 22.0, "ssh_user": "{{ me }}",
		"ssh_private_key_file": "keys/id", "ssh_cert_file": "/id-cert.pub", "ssh_agent_socket": "env:OTHER_AGENT", "ssh_hosts_keys": ["ssh-ed25519 `+sampleKey+` root@cp\n"],
		"bastion": "jump", "labels": {"a": true, "b-": ""}, "annotations": {"c": "d"},
		"kubelet": {"kube_reserved": "pid=500, ephemeral-storage=1Gi", "eviction_hard": "nodefs.available<10%", "image_gc_low_threshold_percent": 0,
			"image_minimum_gc_age": "0s", "image_maximum_gc_age": "48h"}`, ""))
	host := cfg.File.Hosts[0]
	require.Equal(t, "42", cfg.Terraform.NetworkID)
	require.Equal(t, []string{"etcd", "kube_control_plane", "kube_node"}, host.Groups)
	require.Equal(t, map[string]any{
		"ansible_host": "192.0.2.1", "ip": "192.0.2.1", "ip6": "2001:db8::1", "ansible_port": 2200,
		"ansible_user": map[string]any{"__ansible_unsafe": "{{ me }}"}, "ansible_ssh_private_key_file": "/infra/keys/id",
		"node_labels": map[string]any{"a": "true"}, "kube_pid_reserved": "500", "kube_ephemeral_storage_reserved": "1Gi",
		"eviction_hard": map[string]any{"nodefs.available": "10%"}, "kubelet_image_gc_low_threshold": 0,
		"kubelet_config_extra_args": map[string]any{"imageMaximumGCAge": "48h"},
	}, config.Values(host.Vars))
	require.Equal(t, config.Machine{
		HostKey: "ssh-ed25519 " + sampleKey, Certificate: "/id-cert.pub", AgentSocket: "/run/agent",
		Bastion:     &config.Bastion{Address: "jump", Port: 22, User: "{{ me }}", Key: "/infra/keys/id"},
		Annotations: map[string]string{"c": "d"}, RemovedLabels: []string{"b"},
	}, cfg.Terraform.Machines["cp"])
}

func TestAShortListOfKeysIsPointedOut(t *testing.T) {
	cfg, found := read(outputWith("",
		`, "kubeone_static_workers": {"value": {"a": {"public_address": ["", "w2"], "private_address": ["w1", ""], "ssh_hosts_keys": ["`+sampleKey+`"]}}}`))
	require.NoError(t, found.Err())
	require.Contains(t, fmt.Sprint(found), "ssh_hosts_keys has a length of 1, and public_address of 2")
	require.NotEmpty(t, cfg.Terraform.Machines["w1"].HostKey)
	require.Empty(t, cfg.Terraform.Machines["w2"].HostKey)
}

func TestTheCopyOfAPipeHoldsNoSecret(t *testing.T) {
	copyOf := func(content string) (first, later config.Config) {
		require.Empty(t, parse(origin{name: "standard input", dir: "/infra", once: true}, []byte(content), &first))
		require.Empty(t, Recall("state.json", first.Terraform.Copy, &later))
		later.Terraform.Recalled = false
		return first, later
	}
	first, later := copyOf(sample(t, "hetzner-static-workers.json"))
	require.Equal(t, meaning(first), meaning(later))
	require.Empty(t, first.Terraform.Copy.LeftOut)
	require.NotContains(t, string(first.Terraform.Copy.Outputs), "never-to-be-logged")

	first, _ = copyOf(outputWith("", `, "proxy": {"value": {"http": "http://me:hush@proxy:3128"}},
		"kubeone_workers": {"value": {"a": {"replicas": 0, "providerSpec": {"cloudProviderSpec": {"token": "hush"}}}}}`))
	require.Equal(t, []string{"kubeone_workers", "proxy"}, first.Terraform.Copy.LeftOut)
	require.NotContains(t, string(first.Terraform.Copy.Outputs), "hush")
}

func TestDeployment(t *testing.T) {
	cfg := mustRead(t, outputWith("", `, "kubeone_workers": {"value": {"pool": {"replicas": 2, "providerSpec": {
		"annotations": {"on": "deployment"}, "nodeAnnotations": {"on": "node"}, "machineObjectAnnotations": {"on": "machine"}, "labels": {"tier": "burst"},
		"taints": [{"key": "k", "effect": "NoSchedule"}], "operatingSystem": "ubuntu", "network": null,
		"cloudProviderSpec": {"diskSize": 60, "tags": {"team": "a"}}}}}}`))
	content, err := json.Marshal(Deployment(cfg.Terraform.Workers[0], Cluster{Name: "heron", Provider: "aws", Version: "1.34.3"}).Content)
	require.NoError(t, err)
	require.JSONEq(t, `{"apiVersion": "cluster.k8s.io/v1alpha1", "kind": "MachineDeployment",
		"metadata": {"name": "pool", "namespace": "kube-system", "annotations": {"on": "deployment"}},
		"spec": {"replicas": 2, "selector": {"matchLabels": {"workerset": "pool"}},
			"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
			"template": {"metadata": {"labels": {"tier": "burst", "workerset": "pool"}, "annotations": {"on": "machine"}},
				"spec": {"metadata": {"labels": {"tier": "burst", "workerset": "pool"}, "annotations": {"on": "node"}},
					"taints": [{"key": "k", "effect": "NoSchedule"}], "versions": {"kubelet": "1.34.3"},
					"providerSpec": {"value": {"cloudProvider": "aws", "operatingSystem": "ubuntu",
						"cloudProviderSpec": {"diskSize": 60, "tags": {"team": "a", "kubernetes.io/cluster/heron": "shared"}}}}}}}}`, string(content))
}
