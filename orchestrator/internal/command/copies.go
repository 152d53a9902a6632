package command

import (
	"context"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/state"
)

// takeFirstCopies gives a cluster that has none what later runs compare with. Without them, the next run tries again.
func (b *binder) takeFirstCopies(ctx context.Context) {
	for _, owner := range b.found.Outdated {
		b.options.On(b.api.Client(), b.request.output()).NoteApplied(ctx, owner, nil)
	}
	if client := b.api.Client(); client != nil && len(b.found.Unnoted) > 0 {
		b.options.On(client, b.request.output()).NoteApplied(ctx, deploy.OfKubespray, b.found.Unnoted)
	}
	// Where nothing was edited, the copies at the end of the run will do.
	if copies := b.found.Uncopied; len(copies.Originals) > 0 || (len(copies.Hosts) > 0 && b.plan.Change.Smallest != nil) {
		if b.take(ctx, copies) {
			return
		}
	}
	if len(b.found.Uncopied.Hosts) > 0 {
		b.store.Amend(b.plan.NoteUnrecorded)
	}
}

// renewCopies follows the steps, also after a failure: what they have written is no drift.
func (b *binder) renewCopies(ctx context.Context) {
	unrecorded := b.store.Journal().Unrecorded
	if unrecorded == nil || b.Observed == nil || !b.store.Record().Installed || ctx.Err() != nil {
		return
	}
	copies := cluster.Copies{Hosts: b.hosts().Members(), Edits: unrecorded.Edits}
	if b.found.Rendered != nil {
		copies.Paths = b.found.Rendered.ManagedFiles()
	}
	if b.take(ctx, copies) {
		b.store.MarkUnshared()
		b.store.Amend(func(journal *state.Journal) { journal.Unrecorded = nil })
	}
}

func (b *binder) take(ctx context.Context, copies cluster.Copies) bool {
	out := b.request.output()
	err := copies.Take(ctx, b.nodes, out)
	if err != nil && ctx.Err() == nil {
		out.Warnf("the hosts have not copied their managed files, so kud will not notice edits until the next apply: %s", out.Summary(err))
	}
	return err == nil
}
