package workflow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// removeHost takes the member out of etcd itself: kubespray would look for it by facts that a dead host does not give.
func (s *session) removeHost(ctx context.Context, leaver plan.Leaver, out *engine.Output) error {
	if leaver.Etcd != nil {
		staying := slices.DeleteFunc(s.livingEtcdHosts(), func(host string) bool { return host == leaver.Name })
		if len(staying) == 0 {
			return errors.New("no host of the inventory has a healthy member of etcd")
		}
		_, err := s.runScript(ctx, script{
			title: "Take " + leaver.Name + " out of etcd", files: []string{"kubernetes.sh", "etcd.sh", "leave.sh"}, hosts: staying[:1], arguments: same(leaver.Etcd.ID),
		}, out)
		if err != nil {
			return err
		}
	}
	if leaver.Rebuilt {
		return nil
	}
	extra, err := s.useVariables()
	if err != nil {
		return err
	}
	// kubespray removes only a host that its inventory has. The later steps must not see it.
	defer func(own ansible.Runner) { s.ansible = own }(s.ansible)
	if s.ansible, err = withInventory(s.ansible, map[string]any{"kube_node": map[string]any{"hosts": map[string]any{leaver.Name: s.loginOf(leaver.Member)}}}); err != nil {
		return err
	}
	answers := s.isThere(ctx, leaver.Member, out)
	maps.Copy(extra, map[string]any{"node": ansible.Text(leaver.Name), "skip_confirmation": true, "reset_nodes": answers})
	if leaver.Node != nil {
		extra["kube_override_hostname"] = ansible.Text(leaver.Node.Name)
	}
	if leaver.Dead() {
		// No kubelet will confirm that the pods are gone.
		maps.Copy(extra, map[string]any{"allow_ungraceful_removal": true, "drain_grace_period": 0, "drain_timeout": "5s"})
	}
	runner := s.tunedAnsible()
	playbook := s.kubesprayPlaybook(kubespray.RemoveNode, extra, []string{leaver.Name})
	if answers {
		playbook.Limit = nil // it wants every host's facts
	}
	if _, err := runner.Run(ctx, playbook, out); err != nil {
		return err
	}
	if answers {
		if err := s.forget(ctx, []string{leaver.Name}, out); err != nil {
			return err
		}
	}
	record := &s.plan.Record
	record.Members = slices.DeleteFunc(record.Members, func(member state.Member) bool { return member.Name == leaver.Name })
	if applied := s.journal.Applied; applied != nil && !leaver.Serves() {
		*applied = applied.Without(leaver.Name)
	}
	return s.saveRecord()
}

// loginOf borrows from the first host what the record may not hold, such as a password or a route.
func (s *session) loginOf(member state.Member) map[string]any {
	vars := maps.Clone(s.input.Inventory.Hosts[0].Vars)
	maps.DeleteFunc(vars, func(name string, _ any) bool {
		return !strings.HasPrefix(name, "ansible_") || slices.Contains([]string{"ansible_host", "ansible_ssh_host", "ansible_connection", "ansible_port", "ansible_ssh_port"}, name)
	})
	if vars == nil {
		vars = map[string]any{}
	}
	for name, value := range member.Vars {
		// The key's path may be another controller's.
		if name != "ansible_ssh_private_key_file" || state.Exists(value) {
			vars[name] = ansible.Text(value)
		}
	}
	vars["ansible_host"] = ansible.Text(member.Address)
	return vars
}

// isThere reports whether the machine at a member's address is that member. Another must never be reset.
func (s *session) isThere(ctx context.Context, member state.Member, out *engine.Output) bool {
	defer func(env []string) { s.ansible.Env = env }(s.ansible.Env)
	s.ansible.Env = append(slices.Clone(s.ansible.Env), s.impatientSSH())
	answers, err := s.runScript(ctx, script{title: "Log in to " + member.Name, files: []string{"identify.sh"}, hosts: []string{member.Name}}, out)
	switch {
	case err != nil:
		out.Warnf("%s is removed without a reset, and must not be started again as it is: %s", member.Name, s.gist(err.Error()))
	case member.Machine == "" || answers[member.Name].first("machine") != member.Machine:
		out.Warnf("%s is removed without a reset: the machine at %s is not the one that was in the cluster", member.Name, member.Address)
	case len(answers[member.Name]["authority"]) > 0 && answers[member.Name].first("authority") != s.input.Observed.Authority:
		out.Warnf("%s is removed without a reset: it has since joined another cluster", member.Name)
	default:
		return true
	}
	return false
}

// livingEtcdHosts lists the hosts of the inventory whose member is healthy.
func (s *session) livingEtcdHosts() []string {
	observed := s.input.Observed
	return slices.DeleteFunc(s.input.Inventory.Names(inventory.Etcd, inventory.ControlPlane), func(host string) bool {
		facts := observed.Machines[host]
		return facts == nil || !facts.HasEtcd() ||
			!slices.ContainsFunc(observed.Etcd, func(member plan.EtcdMember) bool { return member.Healthy && facts.IsEtcdPeer(member.Peer) })
	})
}
