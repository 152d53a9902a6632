package ui

import (
	"io"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

// Diff prints how a cluster differs, for people.
func Diff(out io.Writer, d plan.Diff) error {
	// Not through a table, which would align the tabs in a file.
	if _, err := io.WriteString(out, d.Changes.Text(0)); err != nil {
		return err
	}
	t := newTable(out)
	if run := d.Smallest; run != nil && len(run.Roles) > 0 {
		t.row("\nRuns\n  the tasks of %s that read the changed variables, on %s", finding.List(run.Roles), finding.List(run.Hosts))
	}
	if len(d.Changes) > 0 && len(d.Findings) > 0 {
		t.row("")
	}
	if t.findings(d.Findings); len(d.Changes) == 0 && d.Complete && d.Findings.Err() == nil {
		t.row("Nothing differs in cluster %s.", d.Name)
	}
	return t.Flush()
}
