package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// world describes a running cluster, and what is asked of it. Hosts named c… run the control plane and etcd, and all are workers.
type world struct {
	has, wants []string
	// down holds the hosts whose kubelet and etcd do not answer the cluster.
	down     []string
	endpoint string
	own      values
	// changed names a variable that differs from kubespray's last run.
	changed string
	adjust  func(*Input)
}

func addressOf(host string) string { return fmt.Sprintf("10.0.%d.%s", host[0]-'a', host[1:]) }

func isServer(host string) bool { return host[0] == 'c' }

func (w world) host(name string) inventory.Host {
	host := inventory.Host{Name: name, Address: addressOf(name), Roles: []inventory.Role{inventory.Worker}, Vars: w.own}
	if isServer(name) {
		host.Roles = []inventory.Role{inventory.ControlPlane, inventory.Etcd, inventory.Worker}
	}
	return host
}

// report is what preflight's scripts print on a host.
func (w world) report(host string) (lines []string) {
	facts, said := append([]string{"machine-id=id-" + host}, bareMachine...), []string{}
	if slices.Contains(w.has, host) {
		facts = append(facts, "has=/usr/bin/python", "joined=yes", "active=kubelet", "active=containerd", "has="+nodes.PodNetwork)
		said = []string{
			"feature=joined", "running=containerd", "container_manager=containerd", "etcd_deployment_type=host",
			"kubelet_cgroup_driver=cgroupfs",
			"dns_domain=cluster.local", "kube_network_plugin=calico", "kube_pods_subnet=10.233.64.0/18",
			"kube_service_addresses=10.233.0.0/18", "authority=ours",
		}
	}
	if slices.Contains(w.has, host) && isServer(host) {
		facts = append(facts, "active=etcd", "has="+nodes.APIServer, "has=/etc/etcd.env", "etcd-peer=https://"+addressOf(host)+":2380")
		said = append(said, "api-version=1.33.4", "api-endpoint="+w.endpoint)
		for _, member := range w.has {
			ready, health := "True", "healthy"
			if slices.Contains(w.down, member) {
				ready, health = "Unknown", "started"
			}
			said = append(said, fmt.Sprintf("node=%s|id-%[1]s|v1.33.4|%s||%s", member, ready, addressOf(member)))
			if isServer(member) {
				said = append(said, "control-plane="+member,
					fmt.Sprintf("etcd-member=%s|https://%s:2380|%s", member, addressOf(member), health))
			}
		}
	}
	for _, fact := range facts {
		lines = append(lines, "kud-node:"+fact)
	}
	for _, report := range said {
		lines = append(lines, "kud:"+report)
	}
	return lines
}

func applied(hosts []string, variables ...string) state.Applied {
	hashes := map[string][]string{}
	for _, name := range variables {
		hashes[name] = []string{"hash"}
	}
	return state.NewApplied(hosts, slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !isServer(host) }), hashes)
}

func (w world) plan() *Plan {
	in := sample(nil)
	in.Inventory, in.Observed = &inventory.Inventory{Groups: map[string][]string{}}, &Observed{Machines: map[string]*nodes.Facts{}}
	in.Record = state.Record{Installed: true, Kubespray: in.Release.Tag, BuiltWith: map[string]string{input.KubeVersion: "1.33.4"},
		Overruled: map[string]string{}}
	for _, name := range w.has {
		host := w.host(name)
		in.Record.Members = append(in.Record.Members,
			state.Member{Name: name, Address: host.Address, Roles: host.Roles, Machine: "id-" + name})
	}
	for _, name := range w.wants {
		in.Inventory.Hosts = append(in.Inventory.Hosts, w.host(name))
		in.Observed.Add(w.host(name), w.report(name))
		in.Observed.Machines[name] = nodes.Parse(w.report(name), time.Time{})
	}
	// The made-up machines and inventories are not whole.
	in.Config.SkipChecks = []string{"etcd-quorum", "ports", "groups"}
	if w.adjust != nil {
		w.adjust(&in)
	}
	p := Make(in)
	last, now := applied(w.has), applied(w.wants, strings.Fields(w.changed)...)
	journal := state.Journal{Steps: []state.Entry{{Step: Kubespray, Status: state.Passed, Fingerprint: fmt.Sprint(last),
		Machines: p.Live.Machines}}}
	p.Decide(journal, map[string]string{Kubespray: fmt.Sprint(now)}, Selection{})
	p.ChoosePlaybook(&last, now, Selection{})
	return p
}
