// Package removehost takes a host that has left the inventory out of the cluster.
package removehost

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/drain"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Step is all that it needs.
type Step struct {
	Host      plan.RemovedHost
	Hosts     cluster.Hosts
	Kubespray cluster.Kubespray
	Nodes     cluster.Runner
	Store     *cluster.Store
	Drainer   drain.Drainer
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.run} }

func (s Step) run(ctx context.Context, out *engine.Output) error {
	host := s.Host
	// First, since a drain may fail. kubespray's own would give every pod five minutes to end, and tell nothing.
	if host.Drains {
		if err := s.Drainer.Drain(ctx, kube.ForChange, []string{host.Node.Name}, out); err != nil {
			return err
		}
	}
	if err := s.leaveEtcd(ctx, out); err != nil || host.Rebuilt {
		return err
	}
	// kubespray removes only a host that its inventory has.
	nodes := withHost{s.Nodes, ansible.Group("kube_node", map[string]any{host.Name: s.login()})}
	answers := s.isThere(ctx, nodes, out)
	playbook := s.Kubespray.Playbook(kubespray.RemoveNode, []string{host.Name}).
		With(map[string]any{"node": ansible.Text(host.Name), "skip_confirmation": true, "reset_nodes": answers})
	if host.Node != nil {
		playbook.Vars["kube_override_hostname"] = ansible.Text(host.Node.Name)
	}
	if host.Dead() {
		// No kubelet will confirm that the pods are gone.
		playbook = playbook.With(map[string]any{"allow_ungraceful_removal": true, "drain_grace_period": 0, "drain_timeout": "5s"})
	}
	if answers {
		playbook.Limit = nil // it wants every host's facts
		out.Notef("%s: resetting the machine", host.Name)
	}
	if _, err := nodes.Run(ctx, playbook, out); err != nil {
		return err
	}
	if answers {
		if err := cluster.Forget(ctx, nodes, []string{host.Name}, out); err != nil {
			return err
		}
	}
	s.Store.Amend(func(journal *state.Journal) {
		if applied := journal.Applied; applied != nil && !host.Serves() {
			*applied = applied.Without(host.Name)
		}
	})
	return s.Store.Update(func(record *state.Record) {
		record.Members = slices.DeleteFunc(record.Members, func(member state.Member) bool { return member.Name == host.Name })
	})
}

// leaveEtcd is not left to kubespray, which would look for the member by facts that a dead host does not give.
func (s Step) leaveEtcd(ctx context.Context, out *engine.Output) error {
	if s.Host.Etcd == nil {
		return nil
	}
	staying := slices.DeleteFunc(s.Hosts.HealthyEtcd(), func(host string) bool { return host == s.Host.Name })
	if len(staying) == 0 {
		return errors.New("no host of the inventory has a healthy member of etcd")
	}
	_, err := s.Nodes.Script(ctx, cluster.Script{
		Title: "Take " + s.Host.Name + " out of etcd", Files: []string{"kubernetes.sh", "etcd.sh", "leave.sh"},
		Hosts: staying[:1], Arguments: []string{s.Host.Etcd.ID},
	}, out)
	return err
}

// login borrows from the first host what the record may not hold, such as a password or a route.
func (s Step) login() map[string]any {
	ownToAHost := []string{"ansible_host", "ansible_ssh_host", "ansible_connection", "ansible_port", "ansible_ssh_port"}
	vars := map[string]any{}
	for name, value := range s.Hosts.Hosts[0].Vars {
		if strings.HasPrefix(name, "ansible_") && !slices.Contains(ownToAHost, name) {
			vars[name] = value
		}
	}
	for name, value := range s.Host.Vars {
		// The key's path may be another machine's.
		if name != "ansible_ssh_private_key_file" || state.Exists(value) {
			vars[name] = ansible.Text(value)
		}
	}
	vars["ansible_host"] = ansible.Text(s.Host.Address)
	return vars
}

// isThere reports whether the machine at the host's address is that host. Another must never be reset.
func (s Step) isThere(ctx context.Context, nodes cluster.Runner, out *engine.Output) bool {
	host := s.Host
	answers, err := nodes.Script(ctx, cluster.Script{Title: "Log in to " + host.Name, Files: []string{"identify.sh"}, Hosts: []string{host.Name}, Impatient: true}, out)
	switch said := answers[host.Name]; {
	case err != nil:
		out.Warnf("%s is removed without a reset, and must not be started again as it is: %s", host.Name, out.Summary(err))
	case host.Machine == "" || said.First("machine") != host.Machine:
		out.Warnf("%s is removed without a reset: the machine at %s is not the one that was in the cluster", host.Name, host.Address)
	case len(said["authority"]) > 0 && said.First("authority") != s.Hosts.Observed.Authority:
		out.Warnf("%s is removed without a reset: it has since joined another cluster", host.Name)
	default:
		return true
	}
	return false
}

// withHost gives each run one more inventory.
type withHost struct {
	nodes     cluster.Runner
	inventory any
}

func (w withHost) Run(ctx context.Context, playbook cluster.Playbook, out ansible.Reporter) (ansible.Reports, error) {
	playbook.Overlays = append(playbook.Overlays, w.inventory)
	return w.nodes.Run(ctx, playbook, out)
}

func (w withHost) Script(ctx context.Context, script cluster.Script, out ansible.Reporter) (cluster.Answers, error) {
	script.Overlays = append(script.Overlays, w.inventory)
	return w.nodes.Script(ctx, script, out)
}
