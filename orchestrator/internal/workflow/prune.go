package workflow

import (
	"context"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/deploy"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// reportDropped tells of what only the cluster remembers. The plan has told of what the record does.
func (s *session) reportDropped(ctx context.Context, out *engine.Output) error {
	if s.input.Goal != plan.Apply || s.Config.Prune {
		return nil
	}
	ledger, err := deploy.ReadLedger(ctx, s.client)
	for _, entry := range ledger.Dropped(slices.Concat(s.input.Wanted(), s.input.DroppedAddons())) {
		out.Warnf("%s is no longer listed. %s", owner(entry.Name), plan.PruneHint)
	}
	return err
}

func (s *session) reportStale(name string, stale []manifest.Ref, out *engine.Output) {
	for _, ref := range stale {
		if !s.Config.Prune {
			out.Warnf("%s no longer has %s. %s", owner(name), ref, plan.PruneHint)
		}
	}
}

func owner(name string) string {
	if name == plan.Manifests {
		return "the set of manifests"
	}
	if name == plan.Machines {
		return "the output kubeone_workers"
	}
	return addon.Title(name)
}

func (s *session) prune(ctx context.Context, out *engine.Output) error {
	ledger, err := deploy.ReadLedger(ctx, s.client)
	if err != nil {
		return err
	}
	cluster, wanted := s.cluster(out), s.input.Wanted()
	dropped := ledger.Dropped(wanted)
	// --prune may be meant for a host, by a controller that does not know the cluster's addons.
	if cfg := s.input.Config; cfg.Addons == nil && len(s.input.Record.Manifests) == 0 && len(dropped) > 0 {
		out.Warnf("--prune would remove every addon, and this run has no list of them. %s", plan.ListAddonsHint)
		return engine.Skip("no addon is removed")
	}
	for _, entry := range dropped {
		if err := s.undoPlaybook(ctx, entry, out); err != nil {
			return err
		}
		if err := cluster.Remove(ctx, entry); err != nil {
			return err
		}
		if len(entry.Made) > 0 {
			out.Notef("%s is removed; its namespaces and CRDs may hold your data, and stay", owner(entry.Name))
		}
	}
	for _, name := range wanted {
		// A driver that is no longer listed stays, and reads its Secret.
		if entry := ledger.Entry(name); len(entry.Stale) > 0 && name != cloud.SecretsName {
			if err := cluster.RemoveStale(ctx, entry); err != nil {
				return err
			}
			out.Notef("removed of %s: %v", owner(name), entry.Stale)
		}
	}
	s.journal.Steps = slices.DeleteFunc(s.journal.Steps, func(entry state.Entry) bool {
		return plan.Kind(entry.Step) == plan.Addon && !slices.Contains(wanted, entry.Step[len(plan.Addon)+1:])
	})
	record := &s.plan.Record
	record.OtherAddons = slices.DeleteFunc(record.OtherAddons, func(name string) bool { return !slices.Contains(wanted, name) })
	return s.saveRecord()
}

func (s *session) undoPlaybook(ctx context.Context, entry deploy.Entry, out *engine.Output) error {
	if !entry.Playbook {
		return nil
	}
	removal := s.folders().Removal(entry.Name)
	if removal == "" {
		out.Warnf("kud forgets the addon %[1]s, but what its playbook did stays: there is no remove-%[1]s.yml", entry.Name)
		return nil
	}
	if s.ansible.Bin == "" {
		if err := s.findAnsible(ctx); err != nil {
			return err
		}
	}
	return s.runAddonPlaybook(ctx, addon.Addon{Name: entry.Name, Playbook: removal}, out)
}
