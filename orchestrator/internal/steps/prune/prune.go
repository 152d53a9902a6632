// Package prune removes the addons and objects that are no longer listed.
package prune

import (
	"context"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Step is all that it needs.
type Step struct {
	// Input says what the run lists.
	Input *plan.Input
	// Removals is what the plan has named.
	Removals []plan.Removal
	API      cluster.Connector
	Store    *cluster.Store
	Options  deploy.Options
	Folders  addon.Folders
	// RunPlaybook runs the playbook that removes an addon.
	RunPlaybook func(context.Context, *kube.Client, addon.Addon, *engine.Output) error
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: cluster.Connected(s.API, s.run)} }

// ReportUnlisted tells of what the cluster has and this run does not list: that it is dropped, where the plan could not
// know, and that it does not serve, since no step looks at it.
func (s Step) ReportUnlisted(ctx context.Context, client *kube.Client, out *engine.Output) error {
	if s.Input.Goal != plan.Apply {
		return nil
	}
	ledger, err := s.Store.ReadLedger(ctx, client)
	for _, entry := range ledger {
		hasList, listed := s.Input.Listing(entry.Name)
		if listed || (hasList && s.Options.Prunes) {
			continue
		}
		if hasList && !slices.Contains(s.Input.DroppedAddons(), entry.Name) {
			out.Warnf("%s is no longer listed. %s", plan.Owner(entry.Name), plan.PruneHint)
		}
		if !plan.IsAddon(entry.Name) {
			continue
		}
		// It may be another admin's, so even a failure to look stops nothing.
		if fault, _ := s.Options.On(client, out).Verify(ctx, entry.Name); fault != "" {
			out.Warnf("%s does not serve: %s. This run does not list it, and leaves it as it is", plan.Owner(entry.Name), fault)
		}
	}
	return err
}

// run removes what the plan has named, and what this run's addons have dropped since. Machines go first, while their controller runs.
func (s Step) run(ctx context.Context, client *kube.Client, out *engine.Output) error {
	ledger, err := s.Store.ReadLedger(ctx, client)
	if err != nil {
		return err
	}
	target := s.Options.On(client, out)
	var kept []string
	for _, entry := range ledger {
		whole, objects := s.choose(entry, out)
		if whole {
			continue
		}
		if kept = append(kept, entry.Name); len(objects) > 0 {
			if err := target.RemoveObjects(ctx, entry, objects); err != nil {
				return err
			}
			out.Notef("removed of %s: %v", plan.Owner(entry.Name), objects)
		}
	}
	dropped := ledger.Dropped(kept)
	if i := slices.IndexFunc(dropped, func(entry deploy.Entry) bool { return entry.Name == plan.Machines }); i > 0 {
		dropped = slices.Concat(dropped[i:i+1], dropped[:i], dropped[i+1:])
	}
	for _, entry := range dropped {
		if err := s.undoPlaybook(ctx, client, entry, out); err != nil {
			return err
		}
		if err := target.Remove(ctx, entry); err != nil {
			return err
		}
		if len(entry.Made) > 0 {
			out.Notef("%s is removed; its namespaces and CRDs may hold your data, and stay", plan.Owner(entry.Name))
		}
	}
	if s.Input.Config.Addons != nil {
		return s.forgetAddonsBut(slices.Concat(kept, s.Input.AddonNames()))
	} else if slices.ContainsFunc(kept, plan.IsAddon) {
		out.Warnf("no addon is removed, since this run has no list of them. %s", plan.ListAddonsHint)
	}
	return nil
}

// choose returns whether an entry goes whole, or else which of its objects do. No machine goes that the plan has not named.
func (s Step) choose(entry deploy.Entry, out *engine.Output) (whole bool, objects []manifest.Ref) {
	var planned plan.Removal
	if i := slices.IndexFunc(s.Removals, func(removal plan.Removal) bool { return removal.Owner == entry.Name }); i >= 0 {
		planned = s.Removals[i]
	}
	named := manifest.SetOf(planned.Objects)
	unconfirmed := func(ref manifest.Ref) bool { return plan.IsMachine(ref) && !named.Has(ref) }
	if planned.Whole && !slices.ContainsFunc(slices.Concat(entry.Made, entry.Stale), unconfirmed) {
		return true, nil
	}
	hasList, listed := s.Input.Listing(entry.Name)
	if hasList && (!listed || slices.ContainsFunc(entry.Stale, unconfirmed)) {
		out.Warnf("%s has more to remove than the plan has named. Run this again", plan.Owner(entry.Name))
	}
	if !hasList || !listed {
		return false, nil
	}
	objects = slices.DeleteFunc(slices.Clone(entry.Stale), unconfirmed)
	if entry.Name == plan.Machines || entry.Name == plan.Manifests {
		objects = append(objects, slices.DeleteFunc(slices.Clone(entry.Made), func(ref manifest.Ref) bool { return !named.Has(ref) })...)
	}
	return false, objects
}

func (s Step) undoPlaybook(ctx context.Context, client *kube.Client, entry deploy.Entry, out *engine.Output) error {
	if !entry.Playbook {
		return nil
	}
	removal := s.Folders.Removal(entry.Name)
	if removal == "" {
		out.Warnf("kud forgets the addon %[1]s, but what its playbook did stays: there is no remove-%[1]s.yml", entry.Name)
		return nil
	}
	return s.RunPlaybook(ctx, client, addon.Addon{Name: entry.Name, Playbook: removal}, out)
}

func (s Step) forgetAddonsBut(kept []string) error {
	isGone := func(name string) bool { return !slices.Contains(kept, name) }
	s.Store.Amend(func(journal *state.Journal) {
		journal.Steps = slices.DeleteFunc(journal.Steps, func(entry state.Entry) bool {
			name, isAddon := strings.CutPrefix(entry.Step, plan.Addon+"/")
			return isAddon && isGone(name)
		})
	})
	return s.Store.Update(func(record *state.Record) { record.OtherAddons = slices.DeleteFunc(record.OtherAddons, isGone) })
}
