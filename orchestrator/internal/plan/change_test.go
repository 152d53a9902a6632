package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/state"
)

var hosts = strings.Fields

func prune(in *Input) { in.Config.Prune = true }

func limit(names string) func(*Input) { return func(in *Input) { in.Config.Limit = hosts(names) } }

// changeSteps returns the steps that change who is in the cluster, or guard that.
func changeSteps(p *Plan) (names []string) {
	for _, step := range p.Steps {
		if slices.Contains([]string{Snapshot, Remove, Restore, Authority}, Kind(step.Name)) ||
			(step.Name == ControlPlane && p.Change.ChangesServers() && step.Impact != "") ||
			(step.Name == Kubespray && p.Change.Playbook != "" && step.Decision == Run) {
			names = append(names, step.Name)
		}
	}
	return names
}

func TestPlaybookAndLimit(t *testing.T) {
	three, next, gated := hosts("c1 w1 w2"), values{input.KubeVersion: "1.34.3"}, values{"kube_feature_gates": []any{"MemoryQoS=true"}}
	for name, c := range map[string]struct {
		world
		playbook, batches, steps string
		asks                     bool
	}{
		"nothing": {world: world{has: three, wants: three}},
		"a newer kud's default moves nothing": {world: world{has: three, wants: three,
			adjust: func(in *Input) { in.Release.KubeDefault = "1.35.9" }}},
		"gates that are in effect": {world: world{has: three, wants: three, own: gated}},
		"new workers":              {world{has: hosts("c1"), wants: three}, kubespray.Scale, "[[w1 w2]]", "kubespray", false},
		"one of them": {world{has: hosts("c1"), wants: three, adjust: limit("w2")}, kubespray.Scale, "[[w2]]",
			"kubespray", false},
		"one at a time": {world{has: hosts("c1"), wants: three, adjust: func(in *Input) { in.Config.Serial = 1 }},
			kubespray.Scale, "[[w1] [w2]]", "kubespray", false},
		"a new worker and a variable": {world{has: hosts("c1 w1"), wants: three, changed: "kubelet_max_pods"}, kubespray.Cluster,
			"[]", "kubespray", true},
		"a variable, in batches": {
			world{has: three, wants: three, changed: "kubelet_max_pods", adjust: func(in *Input) { in.Config.Serial = 1 }},
			kubespray.Cluster, "[[c1] [w1] [w2]]", "kubespray", true,
		},
		"new servers": {world{has: hosts("c1"), wants: hosts("c1 c2 c3")}, kubespray.Cluster, "[]",
			"backup kubespray control-plane", true},
		"a worker is gone": {world: world{has: three, wants: hosts("c1 w1")}},
		"and is pruned": {world: world{has: three, wants: hosts("c1 w1"), adjust: prune}, steps: "remove/w2",
			asks: true},
		"a living one waits for its replacement": {world{has: hosts("c1 w1"), wants: hosts("c1 w2"), adjust: prune}, kubespray.Scale,
			"[[w2]]", "kubespray remove/w1", true},
		"a dead one does not": {world{has: hosts("c1 w1"), wants: hosts("c1 w2"), down: hosts("w1"), adjust: prune},
			kubespray.Scale, "[[w2]]", "remove/w1 kubespray", true},
		"the first server, behind a balancer": {
			world{has: hosts("c1 c2 c3"), wants: hosts("c2 c3 c4"), down: hosts("c1"), endpoint: "lb:6443", adjust: prune},
			kubespray.Cluster, "[]", "backup remove/c1 kubespray control-plane", true,
		},
		"the dead go first": {
			world{has: hosts("c1 c2 c3"), wants: hosts("c1"), down: hosts("c3"), adjust: prune}, kubespray.Cluster, "[]",
			"backup remove/c3 remove/c2 kubespray control-plane", true,
		},
		"an upgrade": {world{has: three, wants: three, own: next}, kubespray.Upgrade, "[]", "backup kubespray", true},
		"of the servers alone": {world{has: three, wants: three, own: next, adjust: limit("c1")}, kubespray.Upgrade, "[[c1]]",
			"backup kubespray", true},
		"resumed": {
			world{has: three, wants: three, adjust: func(in *Input) {
				in.Record.Upgrade = &state.Upgrade{To: "1.34.3",
					Done: hosts("c1")}
			}}, kubespray.Upgrade, "[[w1 w2]]", "kubespray", true,
		},
		"paused by --limit": {
			world{has: three, wants: three, adjust: func(in *Input) {
				in.Record.Upgrade = &state.Upgrade{To: "1.34.3", Done: hosts("c1"),
					Paused: true}
			}},
			kubespray.Upgrade, "[[w1 w2]]", "backup kubespray", true,
		},
		"given up": {world: world{has: three, wants: three, own: values{input.KubeVersion: "1.33.4"},
			adjust: func(in *Input) { in.Record.Upgrade = &state.Upgrade{To: "1.34.3"} }}},
		"of kubespray": {world{has: three, wants: three, adjust: func(in *Input) { in.Record.Kubespray = "v2.30.0" }},
			kubespray.Upgrade, "[]", "backup kubespray", true},
		"never on installer.sh's line": {world: world{has: three, wants: three, own: next,
			adjust: func(in *Input) { in.Config.Installer = true }}},
		"a restore": {
			world: world{has: three, wants: three,
				adjust: func(in *Input) { in.Archive = &Archive{Authority: "ours", Kubernetes: "1.33.1"} }}, steps: "restore", asks: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.plan()
			require.NoError(t, p.Findings.Err())
			require.Equal(t, c.steps, strings.Join(changeSteps(p), " "))
			require.Equal(t, c.asks, len(p.Impacts()) > 0, p.Impacts())
			if c.playbook != "" {
				require.Equal(t, c.playbook+c.batches, p.Change.Playbook+fmt.Sprint(p.Change.Batches))
			}
		})
	}
}

func TestRefusalsOnALivingCluster(t *testing.T) {
	two, three := hosts("c1 w1"), hosts("c1 c2 c3")
	asking := func(name string, value any) world { return world{has: two, wants: two, own: values{name: value}} }
	with := func(adjust func(*Input)) world { return world{has: two, wants: two, adjust: adjust} }
	for want, w := range map[string]world{
		"has no way down": asking(input.KubeVersion, "1.33.1"),
		"one by one: 1.33.4, then 1.34, then 1.35.4": asking(input.KubeVersion, "1.35.4"),
		"v2.29.1, then v2.30, then v2.31.0":          with(func(in *Input) { in.Record.Kubespray = "v2.29.1" }),
		"would take its parts down":                  with(func(in *Input) { in.Release = kubespray.Releases[1] }),
		"the upgrade to 1.34.3 has not ended": with(func(in *Input) {
			in.Extra, in.Record.Upgrade = values{input.KubeVersion: "1.34.2"}, &state.Upgrade{To: "1.34.3"}
		}),
		"[feature-gate]": {has: two, wants: two,
			own: values{input.KubeVersion: "1.34.3", "kube_feature_gates": []any{"DevicePluginCDIDevices=true"}}},
		"w2 would join during an upgrade":     {has: two, wants: hosts("c1 w1 w2"), own: values{input.KubeVersion: "1.34.3"}},
		"w1 is not Ready":                     {has: two, wants: two, down: hosts("w1"), own: values{input.KubeVersion: "1.34.3"}},
		"--limit leaves out c1":               {has: two, wants: two, own: values{input.KubeVersion: "1.34.3"}, adjust: limit("w1")},
		"--limit leaves out c1, c2, c3":       {has: two, wants: hosts("c1 c2 c3 w1 w2"), adjust: limit("w2")},
		"c1 is new, and is listed first":      {has: hosts("c2 c3"), wants: three, adjust: func(in *Input) { in.Record = state.Record{} }},
		`"w9" is no host or group`:            with(limit("w9")),
		"runs on containerd":                  with(func(in *Input) { in.Config.Runtime = "docker" }),
		"cgroup driver is cgroupfs":           asking(input.KubeletDriver, "systemd"),
		"network plugin is calico":            asking("kube_network_plugin", "flannel"),
		"range of pod addresses":              asking("kube_pods_subnet", "10.9.0.0/16"),
		"range of service addresses":          asking("kube_service_addresses", "10.8.0.0/16"),
		"DNS domain is cluster.local":         asking("dns_domain", "other"),
		"type of etcd is host":                asking("etcd_deployment_type", "kubeadm"),
		"Put new hosts last":                  {has: hosts("c2"), wants: three},
		"1 healthy members of 2, and needs 2": {has: three, wants: hosts("c1 c2"), down: hosts("c2"), adjust: prune},
		"could cost it its quorum":            {has: three, wants: hosts("c1 c2 c3 c4 c5"), down: hosts("c2")},
		"10.0.2.1:6443, is that of c1":        {has: three, wants: hosts("c2 c3"), endpoint: "10.0.2.1:6443", adjust: prune},
		"would cut c3 off":                    {has: three, wants: hosts("c1 c2"), changed: "kubelet_max_pods"},
		"is of another cluster":               with(func(in *Input) { in.Archive = &Archive{Authority: "theirs"} }),
		"is of Kubernetes 1.32.3":             with(func(in *Input) { in.Archive = &Archive{Authority: "ours", Kubernetes: "1.32.3"} }),
	} {
		t.Run(want, func(t *testing.T) {
			var errors []string
			for _, problem := range w.plan().Findings {
				if problem.Severity == finding.Error {
					errors = append(errors, problem.String())
				}
			}
			require.Contains(t, strings.Join(errors, "\n"), want)
		})
	}
}

// The test keeps its own count of etcd's members, through each plan that is not refused.
func TestNoPlanCostsEtcdItsQuorum(t *testing.T) {
	random, shrunk, grown := rand.New(rand.NewPCG(7, 7)), 0, 0
	for range 1500 {
		w := world{endpoint: "lb:6443", adjust: prune}
		alive := map[string]bool{}
		for i := range 1 + random.IntN(7) {
			host := fmt.Sprint("c", i+1)
			if w.has, alive[host] = append(w.has, host), random.IntN(4) > 0; !alive[host] {
				w.down = append(w.down, host)
			}
			if random.IntN(3) > 0 {
				w.wants = append(w.wants, host)
			}
		}
		for i := range random.IntN(5) - 2 {
			w.wants = append(w.wants, fmt.Sprint("c", 11+i))
		}
		requireQuorum := func(when string) {
			living := 0
			for _, isAlive := range alive {
				if isAlive {
					living++
				}
			}
			require.Greater(t, 2*living, len(alive), "%s: %+v", when, w)
		}
		p := w.plan()
		if p.Findings.Err() != nil || !slices.ContainsFunc(w.wants, func(host string) bool { return slices.Contains(w.has, host) }) {
			continue // without any old host, it is a new cluster
		}
		for _, step := range changeSteps(p) {
			if host, removes := strings.CutPrefix(step, Remove+"/"); removes {
				requireQuorum("before " + step)
				delete(alive, host)
				requireQuorum("after " + step)
				shrunk++
			}
			for _, host := range without(w.wants, w.has) {
				if step == Kubespray {
					// etcd counts a member before it starts. Only the second cannot be added otherwise.
					if alive[host] = false; len(alive) > 2 {
						requireQuorum("while " + host + " joins")
					}
					alive[host] = true
					grown++
				}
			}
		}
	}
	require.Greater(t, min(shrunk, grown), 100)
}

func TestPruneTakesOnlyTheKindsThatTheRunLists(t *testing.T) {
	ref := func(kind, namespace, name string) manifest.Ref {
		return manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
	}
	deployed := []state.Deployed{
		{Name: "nfd", Made: []manifest.Ref{ref("Release", "nfd", "nfd")}},
		{Name: Manifests, Made: []manifest.Ref{ref("Namespace", "", "data"), ref("ConfigMap", "default", "kept"), ref("Node", "", "n"),
			ref("ConfigMap", "default", "old")}},
		{Name: Machines, Made: []manifest.Ref{ref("MachineDeployment", "kube-system", "a"), ref("MachineDeployment", "kube-system", "b")}},
		{Name: "cloud/csi", Made: []manifest.Ref{ref("Release", "csi", "csi")}},
	}
	for _, c := range []struct {
		adjust       func(*Input)
		want         string
		confirmation Confirmation
	}{
		{func(*Input) {}, "[]", Required},
		{func(in *Input) { in.Config.Addons = []string{} }, "[the addon nfd, with:\n  Release nfd/nfd]", OnTerminal},
		{func(in *Input) {
			in.Config.Manifests, in.ManifestObjects = []string{"site.yaml"},
				[]manifest.Ref{ref("ConfigMap", "", "kept"), ref("Node", "", "n")}
		}, "[of the set of manifests:\n  ConfigMap default/old]", OnTerminal},
		{func(in *Input) {
			in.Config.Terraform = config.Terraform{Source: "out.json", Workers: []config.WorkerSet{{Name: "a"}}}
		}, "[of the output kubeone_workers:\n  MachineDeployment kube-system/b]", Required},
	} {
		p := world{has: hosts("c1"), wants: hosts("c1"),
			adjust: func(in *Input) { in.Config.Prune, in.Deployed = true, deployed; c.adjust(in) }}.plan()
		require.Equal(t, c.want, fmt.Sprint(p.Change.Removals))
		require.Len(t, p.Impacts(c.confirmation), len(p.Change.Removals))
	}
}

// toVersion plans for a cluster that runs 1.33.4.
func toVersion(version string, own values) *Plan {
	hosts := []string{"c1", "w1"}
	return world{has: hosts, wants: hosts, own: own, adjust: func(in *Input) { in.Extra = values{input.KubeVersion: version} }}.plan()
}

func TestKubesprayDownloadsForItselfWhenItMayReboot(t *testing.T) {
	require.Subset(t, toVersion("1.34.3", values{"system_upgrade": true}).Optimizations,
		[]Optimization{{Name: Staging, Off: "system_upgrade is on"}, {Name: Mitogen, Off: "system_upgrade is on"}})
	require.True(t, toVersion("1.34.3", values{"system_upgrade": false}).Uses(Staging))
	require.True(t, toVersion("1.33.4", values{"system_upgrade": true}).Uses(Staging), "only an upgrade reads it")
}

func TestAnUpgradeThatWouldPromptIsRejected(t *testing.T) {
	for _, name := range []string{"upgrade_node_confirm", "upgrade_node_post_upgrade_confirm"} {
		for _, on := range []any{true, "yes", "{{ careful }}"} {
			require.ErrorContains(t, toVersion("1.34.3", values{name: on}).Findings.Err(),
				name+" is set for c1, but kubespray cannot prompt")
		}
		require.NoError(t, toVersion("1.34.3", values{name: false}).Findings.Err())
		require.NoError(t, toVersion("1.33.4", values{name: true}).Findings.Err(), "only an upgrade reads it")
	}
}

func without(hosts, others []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(others, host) })
}
