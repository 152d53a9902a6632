package workflow

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// useVariables gives Ansible the plan's defaults, and returns its extra variables.
func (s *session) useVariables() (map[string]any, error) {
	defaults, extra := s.plan.AnsibleVariables()
	return extra, addInventoryFirst(&s.ansible, map[string]any{"all": map[string]any{"vars": defaults}})
}

func (s *session) runKubespray(ctx context.Context, out *engine.Output) error {
	change := s.plan.Change
	if change.Playbook != "" {
		err := s.withNodeMarks(ctx, out, func() error {
			if err := s.beginChange(ctx, out); err != nil {
				return err
			}
			if err := s.dropOldMirror(ctx, out); err != nil {
				return err
			}
			restore, follow := guardUserKubeconfig(), s.followWithUserCopy()
			if err := errors.Join(s.runPlaybook(ctx, out), restore(), follow()); err != nil {
				return err
			}
			// An earlier connection has the credentials from before this run.
			s.client, s.publishedIsForeign = nil, false
			return nil
		})
		if err != nil {
			return err
		}
	}
	if change.Upgrade != nil && change.Playbook != "" {
		if err := s.endUpgrade(ctx, out); err != nil {
			return err
		}
	}
	last := s.journal.Applied
	switch {
	case len(change.Waiting) == 0:
		s.applying.RestartPending = last != nil && last.RestartPending
		s.journal.Applied = &s.applying
	case last != nil:
		*last = last.Advance(s.applying, change.Hosts())
		fallthrough
	default:
		out.Warnf("--limit leaves %s for a later run", finding.List(change.Waiting))
	}
	s.plan.Record.Installed = true
	return s.saveRecord()
}

// beginChange notes that living hosts are about to change, here and for other controllers.
func (s *session) beginChange(ctx context.Context, out *engine.Output) error {
	change := s.plan.Change
	if !change.Established() {
		s.journal.Applied = nil
		return nil
	}
	s.plan.Record.Mirror = s.plan.Mirror
	if change.Playbook == kubespray.Scale {
		return nil
	}
	if applied := s.journal.Applied; applied != nil {
		applied.Begin(change.Hosts(), !s.plan.Confirms(plan.Kubespray))
		applied.RestartPending = applied.RestartPending || s.plan.Confirms(plan.ControlPlane)
	}
	if err := errors.Join(s.saveRecord(), s.input.Folder.SaveJournal(s.journal)); err != nil {
		return err
	}
	if change.Upgrade != nil {
		return s.beginUpgrade(ctx, out)
	}
	// A broken API server must not stop the run that would repair it.
	if len(s.input.Observed.Nodes) > 0 && s.connect(ctx, 0, out) == nil {
		_ = s.share(ctx)
	}
	return nil
}

func (s *session) kubesprayPlaybook(name string, extra map[string]any, limit []string) ansible.Playbook {
	playbook := ansible.Playbook{
		Path: filepath.Join(s.tools.Kubespray, name), Vars: extra, Become: true, Hosts: limit, Limit: limit,
		// That role writes into kubespray's tree; kud has its own way through a bastion.
		SkipTags: append([]string{"bastion"}, s.plan.DeadTags...),
	}
	if limit == nil {
		playbook.Hosts = s.members()
	}
	return playbook
}

func (s *session) runPlaybook(ctx context.Context, out *engine.Output) error {
	change := s.plan.Change
	extra, err := s.useVariables()
	if err != nil {
		return err
	}
	if change.Upgrade != nil && s.Config.Serial > 0 {
		extra["serial"] = s.Config.Serial
	}
	runner, batches := s.tunedAnsible(), change.Batches
	pulls, err := s.stage(ctx, runner, extra, out)
	if err != nil {
		return err
	}
	// Only now: it takes longer to start than it saves in a short playbook.
	if err := s.useMitogen(ctx, &runner, out); err != nil {
		return err
	}
	if len(batches) == 0 {
		batches = [][]string{nil}
	} else {
		// A run with --limit reads the other hosts' facts from the cache.
		runner.Env = append(runner.Env, "ANSIBLE_CACHE_PLUGIN=jsonfile")
		facts := s.kubesprayPlaybook(kubespray.GatherFacts, extra, nil)
		if pulls != nil {
			facts.SkipTags = append(facts.SkipTags, "bootstrap_os") // staging has shown that they need none for this
		}
		if _, err := runner.Run(ctx, facts, out); err != nil {
			return err
		}
	}
	for _, limit := range batches {
		if playbook := s.kubesprayPlaybook(change.Playbook, extra, limit); pulls == nil {
			_, err = runner.Run(ctx, playbook, out)
		} else {
			err = s.runStaged(ctx, runner, playbook, pulls, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
