package workflow

import (
	"context"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// readLedger also notes it in the journal, for a plan from files.
func (s *session) readLedger(ctx context.Context) (deploy.Ledger, error) {
	ledger, err := deploy.ReadLedger(ctx, s.client)
	if err == nil {
		s.journal.Deployed = deployedOf(ledger)
	}
	return ledger, err
}

func deployedOf(ledger deploy.Ledger) (deployed []state.Deployed) {
	for _, entry := range ledger {
		deployed = append(deployed, state.Deployed{Name: entry.Name, Made: entry.Made, Stale: entry.Stale})
	}
	return deployed
}

// noteDeployedAtEnd follows a run that may have changed it. Without an answer, the next run notes it.
func (s *session) noteDeployedAtEnd(ctx context.Context) {
	if s.unshared && s.client != nil && s.input.Goal == plan.Apply {
		_, _ = s.readLedger(ctx)
	}
}

// reportDropped tells of what only the cluster remembers. The plan has told of what the record does.
func (s *session) reportDropped(ctx context.Context, out *engine.Output) error {
	if s.input.Goal != plan.Apply {
		return nil
	}
	ledger, err := s.readLedger(ctx)
	for _, entry := range ledger {
		if hasList, listed := s.input.Listing(entry.Name); hasList && !listed && !s.Config.Prune && !slices.Contains(s.input.DroppedAddons(), entry.Name) {
			out.Warnf("%s is no longer listed. %s", plan.Owner(entry.Name), plan.PruneHint)
		}
	}
	return err
}

func (s *session) reportStale(name string, stale []manifest.Ref, out *engine.Output) {
	for _, ref := range stale {
		if !s.Config.Prune {
			out.Warnf("%s no longer has %s. %s", plan.Owner(name), ref, plan.PruneHint)
		}
	}
}

// prune removes what the plan has named, and what this run's addons have dropped since. Machines go first, while their controller runs.
func (s *session) prune(ctx context.Context, out *engine.Output) error {
	ledger, err := s.readLedger(ctx)
	if err != nil {
		return err
	}
	planned := map[string]plan.Removal{}
	for _, removal := range s.plan.Change.Removals {
		planned[removal.Owner] = removal
	}
	var kept []string
	for _, entry := range ledger {
		named := manifest.SetOf(planned[entry.Name].Objects)
		unconfirmed := func(ref manifest.Ref) bool { return plan.IsMachine(ref) && !named.Has(ref) }
		if planned[entry.Name].Whole && !slices.ContainsFunc(slices.Concat(entry.Made, entry.Stale), unconfirmed) {
			continue
		}
		kept = append(kept, entry.Name)
		hasList, listed := s.input.Listing(entry.Name)
		if hasList && (!listed || slices.ContainsFunc(entry.Stale, unconfirmed)) {
			out.Warnf("%s has more to remove than the plan has named. Run this again", plan.Owner(entry.Name))
		}
		if !hasList || !listed {
			continue
		}
		goes := slices.DeleteFunc(slices.Clone(entry.Stale), unconfirmed)
		if entry.Name == plan.Machines || entry.Name == plan.Manifests {
			goes = append(goes, slices.DeleteFunc(slices.Clone(entry.Made), func(ref manifest.Ref) bool { return !named.Has(ref) })...)
		}
		if len(goes) > 0 {
			if err := s.cluster(out).RemoveObjects(ctx, entry, goes); err != nil {
				return err
			}
			out.Notef("removed of %s: %v", plan.Owner(entry.Name), goes)
		}
	}
	dropped := ledger.Dropped(kept)
	if i := slices.IndexFunc(dropped, func(entry deploy.Entry) bool { return entry.Name == plan.Machines }); i > 0 {
		dropped = slices.Concat(dropped[i:i+1], dropped[:i], dropped[i+1:])
	}
	for _, entry := range dropped {
		if err := s.undoPlaybook(ctx, entry, out); err != nil {
			return err
		}
		if err := s.cluster(out).Remove(ctx, entry); err != nil {
			return err
		}
		if len(entry.Made) > 0 {
			out.Notef("%s is removed; its namespaces and CRDs may hold your data, and stay", plan.Owner(entry.Name))
		}
	}
	if s.input.Config.Addons == nil {
		if slices.ContainsFunc(kept, plan.IsAddon) {
			out.Warnf("no addon is removed, since this run has no list of them. %s", plan.ListAddonsHint)
		}
		return nil
	}
	isGone := func(name string) bool {
		return !slices.Contains(kept, name) && !slices.Contains(s.input.AddonNames(), name)
	}
	s.journal.Steps = slices.DeleteFunc(s.journal.Steps, func(entry state.Entry) bool {
		return plan.Kind(entry.Step) == plan.Addon && isGone(entry.Step[len(plan.Addon)+1:])
	})
	s.plan.Record.OtherAddons = slices.DeleteFunc(s.plan.Record.OtherAddons, isGone)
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
