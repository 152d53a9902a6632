package nodes

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
)

type vars = map[string]any

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func clock(ahead time.Duration) string { return fmt.Sprint("clock=", noon.Add(ahead).Unix()) }

// trio has a host of each role: cp at 192.0.2.1, db at .2 and work at .3.
func trio(all vars) *Cluster {
	cluster := &Cluster{
		Runtime: "containerd", KubeMinor: 35, OldestPython: 8, Kata: true,
		Value: func(host inventory.Host, name string) any { return host.Vars[name] },
	}
	for i, name := range []string{"cp", "db", "work"} {
		role := []inventory.Role{inventory.ControlPlane, inventory.Etcd, inventory.Worker}[i]
		host := inventory.Host{Name: name, Address: fmt.Sprint("192.0.2.", i+1), Roles: []inventory.Role{role}, Vars: vars{}}
		maps.Copy(host.Vars, all)
		cluster.Hosts = append(cluster.Hosts, host)
	}
	return cluster
}

// answer is that of a sound, bare machine, but for changes: "name=value" comes
// before its own facts, and "-text" drops those that start with text.
func answer(host inventory.Host, changes ...string) *Facts {
	facts := []string{
		"python=3.12.3", "machine-id=id-" + host.Name, "os=ubuntu", "os-version=24.04", "kernel=6.8.0-31-generic", "cpus=2",
		"memory-mb=4000",
		"free-mb=20000", "cgroup=cgroup2fs", "nameserver=192.0.2.53", "address=127.0.0.1", "address=" + host.Address,
		"default-address=" + host.Address,
		"listens=0.0.0.0:22 sshd", "has=/run/systemd/system", "has=/dev/kvm", "has=vhost_vsock", "has=vhost_net", "has=/usr/bin/python3",
		"has=writable-usr", clock(0),
	}
	for _, change := range changes {
		if dropped, drops := strings.CutPrefix(change, "-"); drops {
			facts = slices.DeleteFunc(facts, func(fact string) bool { return strings.HasPrefix(fact, dropped) })
		} else {
			facts = slices.Insert(facts, 0, change)
		}
	}
	lines := []string{"Welcome, os=banner"}
	for _, fact := range facts {
		lines = append(lines, "kud-node:"+fact+"\r")
	}
	return Parse(lines, noon)
}

// changes maps a host, or "all", to the changes of its answer.
type changes map[string][]string

func (c changes) answers(cluster *Cluster) map[string]*Facts {
	facts := map[string]*Facts{}
	for _, host := range cluster.Hosts {
		facts[host.Name] = answer(host, slices.Concat(c["all"], c[host.Name])...)
	}
	return facts
}

// requireFindings compares the start of each finding, as "severity check: message".
func requireFindings(t *testing.T, found finding.Findings, want ...string) {
	t.Helper()
	require.Len(t, found, len(want))
	for i, f := range found {
		said := fmt.Sprintf("%s %s: %s", f.Severity, f.Check, f.Message)
		require.True(t, strings.HasPrefix(said, want[i]), "want %q\n got %q", want[i], said)
		require.NotEmpty(t, f.Hint)
		require.True(t, strings.HasPrefix(f.Message, f.Host))
	}
}

func TestWhatAddonsNeedOfTheWorkers(t *testing.T) {
	cluster := trio(nil)
	cluster.Needs = []Need{{By: "a", Path: "/dev/kvm"}, {By: "b", Path: "/dev/card*"}, {By: "c", CPUs: 3, Required: true}}
	require.Contains(t, cluster.Questions()["work"], "path=/dev/card*")
	requireFindings(t, cluster.Judge(changes{}.answers(cluster)), "warning addon-host: work: the addon b needs /dev/card*",
		"error addon-host: work: the addon c needs 3 CPUs")
}

func TestEachFaultIsFoundAndItsLookAlikeIsNot(t *testing.T) {
	balancer := vars{"loadbalancer_apiserver": vars{"address": "192.0.2.9", "port": json.Number("8443")}}
	mirrored := vars{"containerd_registries_mirrors": []any{vars{"prefix": "registry.k8s.io",
		"mirrors": []any{vars{"host": "http://mirror.example:5000"}}}}}
	for name, c := range map[string]struct {
		vars  vars
		facts changes
		want  string
	}{
		"sound machines": {},

		"old Python":           {nil, changes{"db": {"python=3.6.8"}}, "error python: db: Python is 3.6.8"},
		"no Python":            {nil, changes{"db": {"-python"}}, "warning python: db"},
		"no Python on Flatcar": {nil, changes{"db": {"-python", "os=flatcar"}}, ""},
		"a missing interpreter": {vars{"ansible_python_interpreter": "/opt/python"}, changes{"db": {"-python"}},
			"error python: db"},
		"an interpreter that kud links": {vars{"ansible_python_interpreter": "/usr/bin/python"}, changes{"db": {"-python"}}, ""},
		"one that it cannot link": {vars{"ansible_python_interpreter": "/usr/bin/python"},
			changes{"db": {"-python", "-has=writable"}}, "error python: db"},

		"another CPU policy": {vars{"kubelet_config_extra_args": vars{"maxPods": 9}},
			changes{"work": {"joined=yes", "cpu-policy=static"}}, "error cpu-policy: work"},
		"the same by extra arguments": {vars{"kubelet_config_extra_args": vars{"cpuManagerPolicy": "static"}},
			changes{"work": {"joined=yes", "cpu-policy=static"}}, ""},
		"the same CPU policy": {vars{"kubelet_cpu_manager_policy": "static"}, changes{"work": {"joined=yes", "cpu-policy=static"}},
			""},

		"no systemd":           {nil, changes{"work": {"-has=/run/systemd"}}, "error os: work: systemd"},
		"an unknown system":    {nil, changes{"work": {"os=gentoo"}}, "error os: work: kubespray does not support gentoo"},
		"one that is allowed":  {vars{"allow_unsupported_distribution_setup": "True"}, changes{"work": {"os=gentoo"}}, ""},
		"an ID with capitals":  {nil, changes{"work": {"os=openEuler"}}, ""},
		"Flatcar with a cache": {vars{"download_run_once": true}, changes{"work": {"os=flatcar"}}, "error os: work"},
		"a kernel without nftables": {vars{"kube_proxy_mode": "nftables"}, changes{"work": {"kernel=4.18.0-553.el8_10.x86_64"}},
			"error kernel: work"},
		"a kernel without WireGuard": {vars{"kube_network_plugin": "flannel", "flannel_backend_type": "wireguard"},
			changes{"work": {"kernel=5.4.0-9"}}, "error kernel: work"},
		"no name server":      {nil, changes{"cp": {"-nameserver"}}, "error nameserver: cp"},
		"an upstream instead": {vars{"upstream_dns_servers": []any{"192.0.2.53"}}, changes{"cp": {"-nameserver"}}, ""},

		"little memory": {nil, changes{"all": {"memory-mb=1000"}, "cp": {"memory-mb=4000"}},
			"error memory: work: it has 1000 MB"},
		"assertions are off":        {vars{"ignore_assert_errors": true}, changes{"work": {"memory-mb=1000"}}, "warning memory: work"},
		"a limit from cluster.yaml": {vars{"minimal_node_memory_mb": json.Number("5000")}, nil, "error memory: work"},
		"too little for kubeadm":    {nil, changes{"cp": {"memory-mb=1600"}}, "error memory: cp: it has 1600 MB of memory, and kubeadm"},
		"one CPU":                   {nil, changes{"all": {"cpus=1"}}, "error cpu: cp: "},
		"kubeadm's checks are off": {vars{"kubeadm_ignore_preflight_errors": []any{"numcpu", "Mem"}},
			changes{"cp": {"cpus=1", "memory-mb=1600"}}, ""},
		"a full disk": {vars{"containerd_storage_dir": "/data"}, changes{"work": {"free-mb=900"}},
			"error disk: work: /data has 900 MB"},
		"a small disk":               {nil, changes{"work": {"free-mb=5000"}}, "warning disk: work"},
		"figures that were not read": {nil, changes{"all": {"-memory-mb", "-cpus", "-free-mb", "-address", "-machine-id"}}, ""},

		"cgroup v1":            {nil, changes{"all": {"cgroup=tmpfs"}}, "error cgroup: cp, work: it has cgroup v1"},
		"cgroup v1 is allowed": {vars{"kubelet_fail_cgroup_v1": false}, changes{"all": {"cgroup=tmpfs"}}, ""},
		"cgroupfs on v2":       {vars{"kubelet_cgroup_driver": "cgroupfs"}, nil, ""},
		"no cgroups":           {nil, changes{"work": {"-cgroup"}}, "error cgroup: work"},

		"lost+found for kubeadm": {vars{"etcd_deployment_type": "kubeadm"}, changes{"cp": {"etcd-data=lost+found"}},
			"error etcd-data: cp: /var/lib/etcd is not empty"},
		"lost+found for etcd":    {nil, changes{"db": {"etcd-data=lost+found"}}, ""},
		"an earlier etcd's data": {nil, changes{"db": {"etcd-data=member"}}, "error etcd-data: db"},
		"this etcd's data":       {nil, changes{"db": {"etcd-data=member", "has=/etc/etcd.env", "listens=192.0.2.2:2379 etcd"}}, ""},

		"no KVM":         {nil, changes{"all": {"-has=/dev/kvm"}}, "warning kvm: work: "},
		"no vsock":       {nil, changes{"work": {"-has=vhost_vsock"}}, "warning vsock: work: the kernel lacks vhost_vsock,"},
		"VMware's vsock": {nil, changes{"work": {"has=vmci"}}, "warning vsock: work: VMware"},
		"no modules":     {nil, changes{"all": {"no-module=overlay"}}, "warning modules: cp, work: the running kernel lacks overlay,"},
		"swap":           {nil, changes{"all": {"swap=/swapfile"}}, "warning swap: cp, work: swap is on, and kubespray turns it off"},
		"swap is meant":  {vars{"kubelet_fail_swap_on": false}, changes{"all": {"swap=/swapfile"}}, ""},
		"ufw":            {nil, changes{"cp": {"active=ufw"}}, "warning firewall: cp: ufw"},
		"SELinux":        {nil, changes{"cp": {"selinux=1"}, "db": {"selinux=0"}}, "warning selinux: cp: "},

		"one ip for all": {vars{"ip": "{{ lan }}", "lan": "192.0.2.1"}, changes{"all": {"-address"}},
			"error address: db, work: kubespray would give it 192.0.2.1, as it does cp"},
		"an ip that kud cannot read": {vars{"ip": "{{ ansible_eth1.ipv4.address }}"}, nil, ""},
		"no default route":           {nil, changes{"db": {"-default-address"}}, "error address: db: it has no ip"},
		"a second interface": {nil, changes{"db": {"address=198.51.100.2", "default-address=198.51.100.2"}},
			"warning address: db: kubespray will use 198.51.100.2"},
		"an address among the pods'": {nil, changes{"db": {"-address=192", "default-address=10.233.70.1"}},
			"error address: db: its address lies in kube_pods_subnet"},
		"no ping": {nil, changes{"db": {"no-ping=198.51.100.2"}}, "error address: db: access_ip 198.51.100.2"},
		"NAT on every machine": {nil, changes{"all": {"-address=192", "default-address=10.0.2.15"}},
			"error address: db, work: kubespray would give it 10.0.2.15"},
		"a clone": {nil, changes{"work": {"machine-id=id-cp"}}, "error machine-id: work: it has the machine id of cp"},

		"a taken port": {nil, changes{"all": {"listens=[::]:6443 k3s-server"}},
			"error ports: cp: port 6443 is taken by k3s-server"},
		"another etcd":             {nil, changes{"db": {"listens=127.0.0.1:2379 etcd"}}, "error ports: db"},
		"the ports of a first try": {nil, changes{"cp": {"listens=*:10250 kubelet", "listens=*:10257 kube-controller"}}, ""},
		"a firewall in between": {nil, changes{"work": {"reach=192.0.2.1:6443 timeout"}},
			"error reach: work: cp at 192.0.2.1:6443 does not answer"},
		"a port not yet served": {nil, changes{"work": {"reach=192.0.2.1:6443 refused"}}, ""},
		"a login address only": {nil,
			changes{"cp": {"-address=192", "default-address=198.51.100.1"}, "work": {"reach=192.0.2.1:6443 timeout"}}, ""},

		"a dead load balancer": {balancer, changes{"all": {"reach=192.0.2.9:8443 timeout"}}, "error load-balancer: cp, work: "},
		"one with no server":   {balancer, changes{"work": {"reach=192.0.2.9:8443 refused"}}, "warning load-balancer: work"},
		"a name that only kubespray knows": {
			vars{"loadbalancer_apiserver": vars{"address": "192.0.2.1"}, "apiserver_loadbalancer_domain_name": "api.internal"},
			changes{"all": {"reach=api.internal:6443 unresolved"}}, "error load-balancer: cp, work: ",
		},
		"kube-vip comes later": {vars{"kube_vip_enabled": true, "loadbalancer_apiserver": vars{"address": "192.0.2.9"}},
			changes{"all": {"reach=192.0.2.9:6443 timeout"}}, ""},
		"the API server's own": {vars{"loadbalancer_apiserver": vars{"address": "192.0.2.1"}},
			changes{"all": {"reach=192.0.2.1:6443 refused"}}, ""},
		"no way to the downloads": {nil, changes{"work": {"reach=dl.k8s.io:443 unresolved"}}, "error mirror: work: dl.k8s.io:443"},
		"a registry's mirror": {mirrored, changes{"work": {"reach=registry.k8s.io:443 timeout", "reach=mirror.example:5000 open"}},
			""},
		"a proxy that answers": {vars{"https_proxy": "http://proxy.example:3128"},
			changes{"work": {"reach=dl.k8s.io:443 timeout", "reach=proxy.example:3128 open"}}, ""},
		"a proxy that does not": {vars{"https_proxy": "http://proxy.example:3128"},
			changes{"work": {"reach=dl.k8s.io:443 timeout", "reach=proxy.example:3128 refused"}}, "error mirror: work: the proxy"},
		"downloads are turned off": {vars{"skip_downloads": true}, changes{"work": {"reach=dl.k8s.io:443 timeout"}}, ""},

		"a clock far behind":     {nil, changes{"cp": {clock(-time.Hour)}}, "error clock: cp: its clock is 1h0m0s behind that of db"},
		"a clock a little ahead": {nil, changes{"work": {clock(30 * time.Second)}}, "warning clock: work: its clock is 30s ahead of"},
		"the controller's is wrong": {nil, changes{"all": {clock(time.Hour)}},
			"warning clock: cp: its clock is 1h0m0s ahead of this machine's"},
		"a clock that was not read": {nil, changes{"all": {clock(2 * time.Minute)}, "db": {"-clock"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := trio(c.vars)
			requireFindings(t, cluster.Judge(c.facts.answers(cluster)),
				slices.DeleteFunc([]string{c.want}, func(want string) bool { return want == "" })...)
		})
	}
}

func TestAFloatingIPIsComparedWithTheInterfaces(t *testing.T) {
	cluster := trio(nil)
	cluster.Hosts[0].Vars["ip"] = "203.0.113.1"
	requireFindings(t, cluster.Judge(changes{}.answers(cluster)), "error address: cp: ip is 203.0.113.1, but its interfaces have 192.0.2.1")
}

func TestTheControllerAmongTheControlPlaneIsWarnedOf(t *testing.T) {
	cluster := trio(nil)
	cluster.ControlNodeID = "id-cp"
	requireFindings(t, cluster.Judge(changes{}.answers(cluster)), "warning controller-is-node: cp")
}

func TestWhatIsAnErrorDependsOnTheCommandAndOnTheMachine(t *testing.T) {
	sureAndLikely := []string{"-has=/run/systemd", "python=3.6.8"}
	for name, c := range map[string]struct {
		host              string
		facts             []string
		lenient, thorough bool
		want              []string
	}{
		"a bare machine":            {"work", nil, false, false, []string{"error python", "error os"}},
		"installer.sh's line":       {"work", nil, true, false, []string{"warning python", "error os"}},
		"a member":                  {"work", []string{"joined=yes"}, false, false, []string{"error os"}},
		"a member, in kud check":    {"work", []string{"joined=yes"}, false, true, []string{"warning python", "error os"}},
		"a member with only etcd":   {"db", []string{"active=etcd", "has=/etc/etcd.env"}, false, false, []string{"error os"}},
		"an etcd of someone else's": {"db", []string{"active=etcd"}, false, false, []string{"error python", "error os"}},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := trio(nil)
			cluster.Lenient, cluster.Thorough = c.lenient, c.thorough
			requireFindings(t, cluster.Judge(changes{c.host: slices.Concat(sureAndLikely, c.facts)}.answers(cluster)), c.want...)
		})
	}
}

func TestASilentHostHasNoFaultsAndCausesNone(t *testing.T) {
	cluster := trio(nil)
	facts := changes{"work": {"reach=192.0.2.1:6443 timeout"}}.answers(cluster)
	delete(facts, "cp")
	require.Empty(t, cluster.Judge(facts))
	require.Equal(t, []Summary{
		{Name: "db", Address: "192.0.2.2", OS: "ubuntu 24.04", Kernel: "6.8.0-31-generic", CPUs: 2, MemoryMB: 4000, FreeMB: 20000},
		{Name: "work", Address: "192.0.2.3", OS: "ubuntu 24.04", Kernel: "6.8.0-31-generic", CPUs: 2, MemoryMB: 4000, FreeMB: 20000},
	}, cluster.Summaries(facts))
}

func TestAnAnswerWithoutItsTimeShowsNoSkew(t *testing.T) {
	require.False(t, Parse([]string{"kud-node:" + clock(0)}, time.Time{}).timed)
}
