// Package reset wipes a cluster from its hosts.
package reset

import (
	"context"
	"errors"
	"os"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Step is all that it needs.
type Step struct {
	Kubespray cluster.Kubespray
	Nodes     cluster.Runner
	Store     *cluster.Store
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.run} }

func (s Step) run(ctx context.Context, out *engine.Output) error {
	// First, so that no later run takes what a broken reset leaves for finished work.
	err := s.Store.Note(func(journal *state.Journal) {
		*journal = state.Journal{Run: journal.Run, Steps: []state.Entry{journal.Entry(plan.ResetCluster)}}
	})
	if err != nil {
		return err
	}
	playbook := s.Kubespray.Playbook(kubespray.Reset, nil).With(map[string]any{"reset_confirmation": true})
	if _, err := s.Nodes.Run(ctx, s.Kubespray.Mitogen(ctx, out)(playbook), out); err != nil {
		return err
	}
	if err := cluster.Forget(ctx, s.Nodes, s.Kubespray.Members, out); err != nil {
		return err
	}
	folder := s.Store.Folder
	follow := cluster.FollowWithUserCopy(folder)
	// What is left of the record names the cluster's files and lists, so that `kud apply --name` builds it again.
	return errors.Join(os.RemoveAll(folder.Artifacts()), follow(), os.RemoveAll(folder.Path("credentials")), s.Store.Update(func(record *state.Record) {
		*record = record.With(state.Record{})
		record.OtherAddons = nil
	}))
}
