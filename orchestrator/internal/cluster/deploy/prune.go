package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/kubernetes/manifest"
)

// Dropped returns the entries of the addons that are not wanted, each before those that it requires.
func (l Ledger) Dropped(wanted []string) (dropped []Entry) {
	seen := map[string]bool{}
	var visit func(Entry)
	visit = func(entry Entry) {
		if seen[entry.Name] || entry.Format == 0 || slices.Contains(wanted, entry.Name) {
			return
		}
		seen[entry.Name] = true
		for _, required := range entry.Requires {
			visit(l.Entry(required))
		}
		dropped = append(dropped, entry)
	}
	for _, entry := range l {
		visit(entry)
	}
	slices.Reverse(dropped)
	return dropped
}

// Remove removes an addon's releases and objects, and then its entry.
func (c Cluster) Remove(ctx context.Context, entry Entry) error {
	if err := c.remove(ctx, entry.Name, slices.Concat(entry.Stale, entry.Made), true); err != nil {
		return err
	}
	c.NoteApplied(ctx, OfManifests(entry.Name), nil)
	c.NoteApplied(ctx, OfPlaybook(entry.Name), nil)
	return c.Client.Notes(ledgerTopic).Remove(ctx, entry.key())
}

// RemoveObjects removes some of what an addon has or once had.
func (c Cluster) RemoveObjects(ctx context.Context, entry Entry, refs []manifest.Ref) error {
	// First, so that they are no longer in use, and a run that is killed leaves them for the next.
	entry.Made, entry.Stale = without(entry.Made, refs), append(without(entry.Stale, refs), refs...)
	if err := entry.save(ctx, c.Client); err != nil {
		return err
	}
	if err := c.remove(ctx, entry.Name, refs, false); err != nil {
		return err
	}
	entry.Stale = without(entry.Stale, refs)
	return entry.save(ctx, c.Client)
}

// remove goes backwards, so that an operator outlives the objects that it finalizes.
func (c Cluster) remove(ctx context.Context, name string, refs []manifest.Ref, whole bool) error {
	ledger, err := ReadLedger(ctx, c.Client)
	if err != nil {
		return err
	}
	inUse := manifest.Set{}
	for _, entry := range ledger {
		if entry.Name != name || !whole {
			inUse.Add(slices.Concat(entry.Made, entry.Borrowed)...)
		}
	}
	for _, ref := range slices.Backward(refs) {
		if inUse.Has(ref) || ref.HoldsData() {
			continue
		}
		if err := c.removeOne(ctx, ref, inUse); err != nil {
			return fmt.Errorf("removing %s of the addon %s: %w", ref, name, err)
		}
		_, _ = fmt.Fprintln(c.Out, "removed", ref)
	}
	return nil
}

func (c Cluster) removeOne(ctx context.Context, ref manifest.Ref, inUse manifest.Set) error {
	if !isRelease(ref) {
		return c.Client.Delete(ctx, ref, c.Timeout)
	}
	current, err := helm.Find(c.Client, ref.Namespace, ref.Name, c.Out)
	if err != nil {
		return err
	}
	objects, err := current.Objects()
	if err != nil {
		return err
	}
	for _, object := range objects {
		namespaced := object.Ref
		namespaced.Namespace = cmp.Or(object.Namespace, ref.Namespace)
		if inUse.Has(object.Ref) || inUse.Has(namespaced) {
			return fmt.Errorf("it would take %s along, which a listed manifest has too\nTake that out of the manifest for one run with --prune", object.Ref)
		}
	}
	return current.Uninstall(ctx, c.Timeout)
}
