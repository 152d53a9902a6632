package workflow

import (
	"context"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
)

func (s *session) members() []string {
	return s.input.Inventory.Names(inventory.ControlPlane, inventory.Etcd, inventory.Worker)
}

// nodes lists the hosts that run a kubelet, the first control-plane host first.
func (s *session) nodes() []string {
	return s.input.Inventory.Names(inventory.ControlPlane, inventory.Worker)
}

func (s *session) preconfigure(ctx context.Context, out *engine.Output) error {
	_, err := s.ansible.Run(ctx, ansible.Playbook{
		Path:  s.workPath("playbooks", "preconfigure.yml"),
		Vars:  map[string]any{"kud_installer_defaults": s.plan.Record.InstallerDefaults},
		Hosts: s.members(),
	}, out)
	return err
}

func (s *session) saveRecord() error {
	record := s.plan.Record
	if s.input.Config.AllInOne {
		record.Inventory = allInOne
	}
	err := s.input.Folder.Save(record)
	if err == nil && s.recalled != "" {
		s.journal.Stamp, s.recalled = s.recalled, ""
	}
	return err
}

// livingControlPlane returns its first host that has answered.
func (s *session) livingControlPlane() string {
	hosts := s.input.Inventory.Names(inventory.ControlPlane)
	if s.input.Observed == nil {
		return hosts[0]
	}
	return hosts[max(0, slices.IndexFunc(hosts, func(host string) bool {
		return s.input.Observed.Machines[host] != nil && s.input.Observed.Machines[host].Joined()
	}))]
}
