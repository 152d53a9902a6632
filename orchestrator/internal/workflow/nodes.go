package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kud/inventory"
	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kube"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

func (s *session) members() []string {
	return s.input.Inventory.Names(inventory.ControlPlane, inventory.Etcd, inventory.Worker)
}

func (s *session) observeNodes(ctx context.Context, out *engine.Output) error {
	if err := s.reachNodes(ctx, out); err != nil {
		return err
	}
	reports, err := s.ansible.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "preflight.yml"), Hosts: s.members()}, out)
	if err != nil {
		return err
	}
	observed := &plan.Observed{}
	for _, host := range s.input.Inventory.Hosts {
		var lines []string
		if err := json.Unmarshal(reports[host.Name], &lines); err != nil {
			return fmt.Errorf("the report of host %s: %w", host.Name, err)
		}
		observed.Add(host, lines)
	}
	s.input.Observed = observed
	if s.publishedIsForeign = s.isForeign(observed.Authority); s.publishedIsForeign {
		out.Warnf("the state in %s is of another cluster than these nodes hold; going by the nodes", s.input.Folder)
		s.input.Record = state.Record{}
	}
	return nil
}

// isForeign reports whether the published admin.conf trusts another CA than the nodes have.
func (s *session) isForeign(authority string) bool {
	published, err := os.ReadFile(s.input.Folder.Kubeconfig())
	if err != nil || authority == "" {
		return false
	}
	config, err := kube.ParseKubeconfig(published)
	return err == nil && config.Authority() != authority
}

// preconfigure is the first step to change a node, so the intent is recorded here.
func (s *session) preconfigure(ctx context.Context, out *engine.Output) error {
	if err := s.saveRecord(); err != nil {
		return err
	}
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
	return s.input.Folder.Save(record)
}

func (s *session) runKubespray(ctx context.Context, out *engine.Output) error {
	defaults, extra := s.plan.AnsibleVariables()
	if err := s.addInventoryFirst(map[string]any{"all": map[string]any{"vars": defaults}}); err != nil {
		return err
	}
	restore := guardUserKubeconfig()
	_, err := s.ansible.Run(ctx, ansible.Playbook{
		Path: filepath.Join(s.tools.Kubespray, "cluster.yml"), Vars: extra, Become: true, Hosts: s.members(),
		// That role writes into kubespray's tree; kud has its own way through a bastion.
		SkipTags: []string{"bastion"},
	}, out)
	if err := errors.Join(err, restore()); err != nil {
		return err
	}
	// An earlier connection has the credentials from before this run.
	s.client, s.publishedIsForeign = nil, false
	s.plan.Record.Installed = true
	return s.saveRecord()
}

// guardUserKubeconfig covers a controller that is itself a control-plane node:
// there, kubespray copies the node's admin.conf over root's ~/.kube/config.
func guardUserKubeconfig() (restore func() error) {
	path := userKubeconfig()
	before, _ := os.ReadFile(path) // without one, there is nothing to lose
	return func() error {
		after, _ := os.ReadFile(path)
		admin, _ := os.ReadFile("/etc/kubernetes/admin.conf")
		if len(before) == 0 || len(admin) == 0 || !bytes.Equal(after, admin) || bytes.Equal(after, before) {
			return nil
		}
		return state.Replace(path, before, 0o600)
	}
}
