package workflow

import (
	"context"
	"errors"
	"os"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

func (s *session) reset(ctx context.Context, out *engine.Output) error {
	extra, err := s.useVariables()
	if err != nil {
		return err
	}
	extra["reset_confirmation"] = true
	// First, so that no later run takes what a broken reset leaves for finished work.
	s.journal = state.Journal{Run: s.journal.Run, Steps: []state.Entry{s.journal.Entry(plan.ResetCluster)}}
	if err := s.input.Folder.SaveJournal(s.journal); err != nil {
		return err
	}
	runner := s.tunedAnsible()
	if err := s.useMitogen(ctx, &runner, out); err != nil {
		return err
	}
	if _, err := runner.Run(ctx, s.kubesprayPlaybook(kubespray.Reset, extra, nil), out); err != nil {
		return err
	}
	if err := s.forget(ctx, s.members(), out); err != nil {
		return err
	}

	// What is left names the cluster's files and lists, so that `kud apply --name` builds it again.
	folder := s.input.Folder
	s.plan.Record = s.plan.Record.With(state.Record{})
	s.plan.Record.OtherAddons = nil
	follow := s.followWithUserCopy()
	return errors.Join(os.RemoveAll(folder.Artifacts()), follow(), os.RemoveAll(folder.Path("credentials")), s.saveRecord())
}

func (s *session) forget(ctx context.Context, hosts []string, out *engine.Output) error {
	answers, err := s.runScript(ctx, script{title: "Remove kud's own files", files: []string{"volume.sh", "registries.sh", "forget.sh"}, hosts: hosts}, out)
	for _, host := range hosts {
		if answers[host].first("changed") != "" {
			out.Notef("%s: etcd's volume is emptied and unmounted", host)
		}
	}
	return err
}

// backUp says how to do without, where the backup only goes before a reset.
func (s *session) backUp(ctx context.Context, out *engine.Output) error {
	err := s.takeBackup(ctx, out)
	if err != nil && s.input.Goal == plan.Reset && ctx.Err() == nil {
		out.Warnf("nothing is wiped. To reset without a backup, give --no-backup")
	}
	return err
}
