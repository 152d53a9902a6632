package command

import (
	"context"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

// Diff compares a cluster with what is asked for. It changes nothing.
func Diff(ctx context.Context, request Request) (plan.Diff, error) {
	t, err := openToRun(ctx, request, plan.Apply, readOnly)
	defer t.close()
	t.showsDiff = true
	b, err := inspect(ctx, t, err)
	if err != nil {
		return plan.Diff{}, err
	}
	if b.found.Unknown != nil {
		b.plan.Findings.Add(finding.Warning, "drift", "kud could not compare "+b.found.Unknown.Error(), "`kud check` and `kud status` may tell why.")
	}
	if b.target != nil && b.store.Journal().Unrecorded != nil && b.plan.Change.Established() {
		b.plan.Findings.Add(finding.Warning, "drift", "a run has ended before the hosts took copies of their files, so new edits of those do not show",
			"The next `kud apply` takes the files as they are.")
	}
	return b.plan.Diff(b.found.Unknown == nil), nil
}
