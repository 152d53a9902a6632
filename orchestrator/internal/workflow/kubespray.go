package workflow

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

// useVariables gives Ansible the plan's defaults, and returns its extra variables.
func (s *session) useVariables() (map[string]any, error) {
	defaults, extra := s.plan.AnsibleVariables()
	return extra, s.addInventoryFirst(map[string]any{"all": map[string]any{"vars": defaults}})
}

func (s *session) runKubespray(ctx context.Context, out *engine.Output) error {
	extra, err := s.useVariables()
	if err != nil {
		return err
	}
	runner := s.tunedAnsible()
	cluster := ansible.Playbook{
		Path: filepath.Join(s.tools.Kubespray, "cluster.yml"), Vars: extra, Become: true, Hosts: s.members(),
		// That role writes into kubespray's tree; kud has its own way through a bastion.
		SkipTags: append([]string{"bastion"}, s.plan.DeadTags...),
	}
	pulls, err := s.stage(ctx, runner, extra, out)
	if err != nil {
		return err
	}
	// Only now: it takes longer to start than it saves in a short playbook.
	if err := s.useMitogen(ctx, &runner, out); err != nil {
		return err
	}
	restore := guardUserKubeconfig()
	if pulls == nil {
		_, err = runner.Run(ctx, cluster, out)
	} else {
		err = s.runStaged(ctx, runner, cluster, pulls, out)
	}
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
