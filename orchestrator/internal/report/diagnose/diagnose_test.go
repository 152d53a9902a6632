package diagnose

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	viaSSH      = "Failed to connect to the host via ssh: "
	webhookDown = `Internal error occurred: failed calling webhook "validate.nginx.example": Post "https://admission.ingress.svc:443/": dial tcp 10.233.9.9:443: connect: connection refused`
	aptLocked   = "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 901 (unattended-upgr)"

	pullFailed   = `failed to resolve reference "docker.io/library/nginx:1.28": `
	initFailed   = "kubernetes/control-plane : Kubeadm | Initialize first control plane node (retry)\n"
	budgetBlocks = "Cannot evict pod as it would violate the pod's disruption budget."
	invalidAt    = "x509: certificate has expired or is not yet valid: current time "
)

// failures maps a task's name and message, as the programs word them, to a part of the diagnosis.
var failures = map[string]string{
	"Check Ansible version\nAnsible must be between 2.17.3 and 2.18.0 exclusive - you have 2.19.1":                    "from 2.17.3 to below 2.18.0.",
	"template error while templating string: Could not load \"ansible.utils.ipaddr\": 'ansible.utils.ipaddr'":         "lacks a collection",
	"ERROR! couldn't resolve module/action 'community.general.modprobe'. This often indicates a misspelling":          "lacks a collection",
	"Failed to import the required Python library (netaddr) on controller's Python /usr/bin/python3":                  "own Python",
	`You need to install "jmespath" prior to running json_query filter`:                                               "own Python",
	"PLAY [Install etcd]\nskipping: no hosts matched":                                                                 "inventory was not read",
	"Ansible ran no task on n2\nCheck the groups of these hosts in the inventory":                                     "inventory was not read",
	"Kubespray does not support '--limit' without a populated facts cache for the excluded hosts.":                    "--limit",
	"Attempting to decrypt but no vault secrets found":                                                                "--ask-vault-pass",
	"the disk of /opt/kud/multi-cluster/edge is full, and nothing that was recorded is lost: no space left on device": "disk of the machine",

	viaSSH + "@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\nHost key verification failed.": "ssh-keygen -R",
	viaSSH + "ubuntu@192.0.2.1: Permission denied (publickey,password).":                           "refuses the login",
	"Invalid/incorrect password: Permission denied, please try again.":                             "refuses the login",
	viaSSH + "ssh: Could not resolve hostname n1: Name or service not known":                       "does not resolve",
	viaSSH + "ssh: connect to host 192.0.2.1 port 22: No route to host":                            "host is down",
	viaSSH + "Shared connection to 192.0.2.1 closed.":                                              "host is down",
	"Missing sudo password": "--ask-become-pass",
	"MODULE FAILURE\nsudo: a password is required\nShared connection to 192.0.2.1 closed.":      "--ask-become-pass",
	"Timeout (12s) waiting for privilege escalation prompt: ":                                   "did not answer in time",
	"non-zero return code\n/bin/sh: 1: sudo: not found\nShared connection to 192.0.2.1 closed.": "cannot become root",

	"kubernetes/preinstall : Stop if ip var does not match local ips\nIPv4: '['10.0.2.15']' and IPv6: '[]' do not contain '203.0.113.7'": "ansible_host",
	"etcd : Configure | Ensure etcd is running\nlisten tcp 192.0.2.8:2380: bind: cannot assign requested address":                        "no longer has",
	"etcd : Configure | Wait for etcd cluster to be healthy\nnon-zero return code\nError: context deadline exceeded":                     "2379 and 2380",
	"Kubeadm | Initialize first control plane node\n\t[ERROR DirAvailable--var-lib-etcd]: /var/lib/etcd is not empty":                    "/var/lib/etcd holds lost+found",
	"validate_inventory : Stop if even number of etcd hosts\nAssertion failed":                                                           "ignore_assert_errors",
	"system_packages : Manage packages\n" + aptLocked:                                                                                    "package manager",
	"download : Extract_file | Unpacking archive\ntar: runc: Cannot write: No space left on device":                                      "Make room on the host",
	`runc create failed: expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups`:                                   "kubelet_cgroup_driver and containerd_use_systemd_cgroup",
	"Failed to create pod sandbox: open /dev/vhost-vsock: no such device":                                                                "Load vhost_vsock",
	"Failed to Check if grpc server is working: rpc error: timed out connecting to vsock 3312:1024":                                      "Load vhost_vsock",
	"failed to launch qemu: Could not access KVM kernel module: No such file or directory":                                               "nested virtualization",

	"coredns is Pending: 2 node(s) had untolerated taint {node.cloudprovider.kubernetes.io/uninitialized: true}": "dns_extra_tolerations",
	webhookDown: "Do not remove the webhook",
	"kubernetes/control-plane : Wait for new control plane nodes to be Ready\n": "pod network",
	`error: context "staging" does not exist`:                                   "~/.kube/config",

	pullFailed + invalidAt + "2020-01-01T00:00:09Z is before 2026-11-02":                                           "says 2020-01-01",
	pullFailed + invalidAt + "2031-01-01T00:00:09Z is after 2027-02-02":                                            "has expired, or",
	"certificate verify failed: certificate is not yet valid (_ssl.c:1000)":                                        "clock",
	"E:Release file for http://mirror.example/InRelease is not valid yet (invalid for another 3h)":                 "clock",
	pullFailed + "429 Too Many Requests - Server message: toomanyrequests: You have reached your pull rate limit.": "Docker Hub",

	initFailed + "[kubelet-check] The kubelet is not healthy after 4m0s\nerror execution phase wait-control-plane": "journalctl",
	initFailed + "error execution phase wait-control-plane: kube-apiserver check failed":                           "crictl logs",
	initFailed + "[ERROR Port-10259]: Port 10259 is in use":                                                        "first try",
	initFailed + "[ERROR NumCPU]: the number of available CPUs 1 is less than the required 2":                      "check NumCPU.",
	`level=fatal msg="failed to resolve image: registry.example.com/coredns/coredns:absent: not found"`:            "lacks the file",
	initFailed + "[ERROR ImagePull]: " + pullFailed + "not found":                                                  "lacks the file",

	`error when evicting pods/"db-0" -n "shop" (will retry after 5s): ` + budgetBlocks:                     "the pod shop/db-0",
	"Unsupported parameters for (ansible.legacy.command) module: warn. Supported parameters include: argv": "Delete warn",
	"ERROR! couldn't resolve module/action 'openvswitch_bridge'. This often indicates a misspelling":       "no module openvswitch_bridge",

	"Drain node\n" + budgetBlocks: "kubectl get pdb",

	`[FATAL] plugin/loop: Loop (169.254.25.10:4051 -> 169.254.25.10:53) detected for zone "."`:                "upstream_dns_servers",
	`failed to get sandbox runtime: no runtime for "kata-qemu" is configured`:                                 "handler kata-qemu",
	"error dialing backend: remote error: tls: internal error":                                                "no serving certificate",
	"error dialing backend: tls: failed to verify certificate: x509: certificate signed by unknown authority": "does not trust",
	"error dialing backend: dial tcp 192.0.2.2:10250: i/o timeout":                                            "Open port 10250",

	"Status code was -1: <urlopen error Tunnel connection failed: 403 Forbidden> (https://192.0.2.1:6443/healthz)": "for 192.0.2.1:6443 went",
	"Request failed: <urlopen error Tunnel connection failed: 403 Forbidden> (https://me:hush@files.example)":      "for files.example went",
	`Get "https://10.233.0.1:443/api": proxyconnect tcp: EOF`:                                                      "for 10.233.0.1:443 went",
	"Tunnel connection failed: 503 Service Unavailable":                                                            "additional_no_proxy",
	"The checksum for /tmp/releases/runc did not match 0a1b; it was 9f8e.":                                         "another file",
	"Request failed: HTTP Error 404: Not Found":                                                                    "lacks the file",
	"download : Download_file | Download item\nthe task hides its output (no_log)":                                 "unsafe_show_logs",
}

func TestKnownFailuresAreRecognised(t *testing.T) {
	for text, want := range failures {
		diagnosis := Explain(text)
		require.Contains(t, diagnosis.Cause+" "+diagnosis.Fix, want, text)
		require.NotContains(t, diagnosis.Cause, "$")
	}
}

func TestEverySymptomHasASample(t *testing.T) {
	var fixes []string
	for text := range failures {
		if fix := Explain(text).Fix; !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
	}
	for _, s := range symptoms {
		require.Contains(t, fixes, s.fix)
	}
}

func TestNoCauseIsMadeUp(t *testing.T) {
	for _, text := range []string{
		"",
		"Run the migration\nnon-zero return code\ntable exists\nShared connection to 192.0.2.1 closed.",
		"MODULE FAILURE\ndebug3: mux_client_request_session: entering\ndebug2: Received exit status from master 1",
		`rsync: mkstemp "/srv/.x" failed: Permission denied (13)`,
		"Copy the manifest\nDestination directory /etc/web does not exist",
	} {
		require.Zero(t, Explain(text), text)
	}
}

func TestOnlyWhatPassesByItselfIsTransient(t *testing.T) {
	require.True(t, Transient(`[ERROR CreateJob]: Job "upgrade-health-check-17983" in the namespace "kube-system" did not complete in 15s`))
	for _, text := range []string{
		aptLocked, webhookDown, viaSSH + "kex_exchange_identification: read: Connection reset by peer",
		"Request failed: HTTP Error 503: Service Unavailable", "unexpected status: 429 Too Many Requests",
		"net/http: TLS handshake timeout", "Error from server: etcdserver: leader changed",
	} {
		require.True(t, Transient(text), text)
	}
	require.False(t, Transient("Failed to lock apt for exclusive operation: E:Could not open lock file /var/lib/apt/lists/lock - open (13: Permission denied)"))
	for text, diagnosis := range failures {
		require.Equal(t, text == webhookDown || diagnosis == "package manager", Transient(text), text)
	}
}

func TestTheFailedWebhookIsNamedHoweverItIsQuoted(t *testing.T) {
	for _, text := range []string{webhookDown, `b'{"message":"failed calling webhook \\"validate.nginx.example\\": EOF"}'`} {
		require.Equal(t, "validate.nginx.example", FailedWebhook(text))
	}
	require.Empty(t, FailedWebhook(`admission webhook "validate.nginx.example" denied the request`))
}
