package files_test

import (
	"strings"
	"testing"

	"kud/orchestrator/internal/validate/files"
)

func TestNames(t *testing.T) {
	long := strings.Repeat("a", 64)
	judge(t, map[string]sample{
		"DNS names":                   {hosts: "a.example.com:ce 192.0.2.9:w"},
		"upper case":                  {hosts: "ce Node:w", want: "error host-name", says: "Node"},
		"an underscore, on etcd":      {hosts: "c etcd_1:e", want: "error host-name"},
		"too long":                    {hosts: "ce " + long + ":w", want: "error host-name"},
		"too long, but overridden":    {hosts: "ce " + long + ":w", own: long + ": {kube_override_hostname: a}"},
		"a bad override":              {own: "n2: {kube_override_hostname: A}", want: "error host-name"},
		"one override for all":        {all: "kube_override_hostname: a", want: "error duplicate-name", says: "n1 and n2"},
		"another member's number":     {hosts: "ce e e", own: "n1: {etcd_member_name: etcd3}", want: "error duplicate-name"},
		"a misspelt group":            {hosts: "ce x", want: "error group-name", says: "Did you mean kube_node?"},
		"a near group of members":     {hosts: "ce wx"},
		"a host in no group":          {hosts: "ce w u", want: "warning idle-host", says: "n3"},
		"a variable is no idle host":  {hosts: "ce w ansible_user=a:u"},
		"a group as a host":           {hosts: "ce w etcd:u", want: "error group-name, warning idle-host", says: "children"},
		"a host named like its group": {hosts: "cp:c etcd:e"},
		"a bastion":                   {hosts: "ce w b"},
		"unrelated groups": {hosts: "c b", all: "etcd_deployment_type: kubeadm", change: func(in *files.Input) {
			in.Inventory.Groups["cicd"], in.Inventory.Groups["kube_nfs"] = []string{"n2"}, []string{"n2"}
		}},
		"a letter more": {hosts: "kube1:ce kubew1:w", own: "kube1: {ip: 192.0.2.9}", want: "warning misspelt-host"},
		"a twin without a role": {hosts: "ce w n3x:w u", own: "n4: {ip: 192.0.2.4}",
			want: "warning misspelt-host, warning idle-host"},
		"a twin with its number": {hosts: "ce harbor-03:u harbour-03:w", own: "harbor-03: {ip: 192.0.2.9}",
			want: "error misspelt-host, warning idle-host"},
		"swapped letters": {hosts: "node1:ce ndoe1:w", own: "node1: {ip: 192.0.2.9}", want: "error misspelt-host",
			says: "Did you mean node1?"},
		"the next name of a scheme": {hosts: "node1:ce node2:w", own: "node1: {ip: 192.0.2.9}"},
	})
}

func TestEtcdMembers(t *testing.T) {
	judge(t, map[string]sample{
		"three":                     {hosts: "ce e ew"},
		"four":                      {hosts: "ce e e ew", want: "error etcd-quorum", says: "n1, n2, n3, n4"},
		"on one control plane host": {hosts: "c w", all: "etcd_deployment_type: kubeadm"},
		"on two":                    {hosts: "c c w", all: "etcd_deployment_type: kubeadm", want: "error etcd-quorum"},
		"an empty group": {
			hosts: "c w", all: "etcd_deployment_type: kubeadm", want: "error etcd-quorum",
			change: func(in *files.Input) { in.Outline.Children["etcd"] = nil },
		},
	})
}

func TestAHostThatOnlyRunsEtcd(t *testing.T) {
	const hosts = "c w e"
	judge(t, map[string]sample{
		"under docker, without docker": {hosts: hosts, own: "n3: {etcd_deployment_type: docker}", want: "error conflict", says: "(on n3)"},
		"of no type": {hosts: hosts, own: "n3: {etcd_deployment_type: hots}", want: "error choice",
			says: "Did you mean host?"},
		"in a cloud without a name": {
			hosts: hosts, all: "cloud_provider: external, dns_extra_tolerations: [{operator: Exists}]",
			own: "n1: &v {external_cloud_provider: manual}, n2: *v", want: "error cloud", says: "(on n3)",
		},
		"needs no network plugin": {hosts: hosts, all: "kube_network_plugin: custom_cni",
			own: "n1: &v {custom_cni_manifests: [a]}, n2: *v"},
	})
}

func TestAddresses(t *testing.T) {
	judge(t, map[string]sample{
		"a name as ip":              {own: "n1: {ip: node1}", want: "error address"},
		"a prefix length":           {own: "n1: {access_ip: 192.0.2.1/24}", want: "error address"},
		"loopback":                  {own: "n1: {ip: 127.0.0.1}", want: "error address"},
		"IPv6 as ip":                {own: `n1: {ip: "2001:db8::1"}`, want: "error address", says: "ip6"},
		"an octet too large":        {own: "n1: {ansible_host: 192.0.2.256}", want: "error address"},
		"a port in the address":     {own: `n1: {ansible_host: "192.0.2.1:22"}`, want: "error address", says: "ansible_port"},
		"a port after a name":       {own: `n1: {ansible_host: "a.example:22"}`, want: "error address"},
		"two settings run together": {own: "n1: {ansible_host: 192.0.2.1ip=192.0.2.1}", want: "error address"},
		"half an address":           {own: "n1: {ansible_host: 192.2}", want: "error address"},
		"an empty address":          {own: `n1: {ansible_host: ""}`, want: "warning address"},
		"IPv6, and an alias of SSH": {own: `n1: {ansible_host: "fe80::1%eth0"}, n2: {ansible_host: jump+Node_2}`},
		"one ip twice": {all: "ip: 192.0.2.9", want: "error duplicate-address",
			says: "n1 and n2 both have the address 192.0.2.9"},
		"another's access_ip": {own: "n1: {ip: 192.0.2.9}, n2: {access_ip: 192.0.2.9}", want: "error duplicate-address"},
		"another's login":     {own: "n1: {ip: 192.0.2.2}", want: "error duplicate-address"},
		"one machine twice": {all: "ansible_host: a.example", own: "n2: {ansible_host: A.example}",
			want: "error duplicate-address"},
		"two local hosts": {all: "ansible_connection: local", want: "error duplicate-address", says: "n1 and n2 are the same"},
		"one local, one by loopback": {own: "n1: {ansible_connection: local}, n2: {ansible_host: localhost}",
			want: "error duplicate-address"},
		"one local host":              {own: "n1: {ansible_connection: local}"},
		"forwarded ports":             {all: "ansible_host: 127.0.0.1", own: "n1: {ansible_port: 2201}, n2: {ansible_port: 2202}"},
		"behind different jump hosts": {all: "ansible_host: 192.0.2.1", own: "n2: {ansible_ssh_common_args: -J other}"},
		"in the service range":        {own: "n2: {ip: 10.233.0.7}", want: "error address-in-range", says: "kube_service_addresses"},
		"a login in the pod range":    {own: "n2: {ansible_host: 10.233.64.7}", want: "error address-in-range"},
		"a login through NAT":         {own: "n2: {ansible_host: 10.233.64.7, ip: 192.0.2.2}"},
	})
}
