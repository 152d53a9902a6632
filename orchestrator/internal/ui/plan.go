package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table { return table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t table) row(format string, args ...any) { _, _ = fmt.Fprintf(t, format+"\n", args...) }

// Plan prints a plan for people. verbose adds what seldom changes, and the steps that an error rules out.
func Plan(out io.Writer, p *plan.Plan, verbose bool) error {
	t := newTable(out)
	if len(p.Steps) > 0 && (verbose || p.Findings.Err() == nil) {
		t.heading(p)
		t.changes(p)
		t.row("\nHosts")
		for _, host := range p.Hosts {
			t.row("  %s\t%s\t%s", host.Name, host.Address, strings.Trim(fmt.Sprint(host.Roles), "[]"))
		}
		if t.steps(p); verbose {
			if err := t.details(p); err != nil {
				return err
			}
		}
		t.row("\nThe nodes were not looked at. `kud check` does that, and may change this plan.")
		if !verbose {
			t.row("--verbose adds the settings, the variables that kud sets, and the optimizations.")
		}
	}
	t.unchecked(p)
	t.findings(p.Findings)
	return t.Flush()
}

func (t table) heading(p *plan.Plan) {
	t.row("Cluster %s, with kubespray %s and %s", p.Name, p.Kubespray, cmp.Or(p.Runtime, "the inventory's runtime"))
	if len(p.Hosts) > 0 {
		t.row("Kubernetes %s, network plugin %s", cmp.Or(p.Kubernetes, "as the inventory has it"), cmp.Or(p.NetworkPlugin, "as the inventory has it"))
	}
}

// changes leads with what files can tell.
func (t table) changes(p *plan.Plan) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(p.Changes.Text(0), "\t", " ")), "\n")
	lines = slices.DeleteFunc(lines, isEmpty)
	for _, step := range p.Steps {
		if step.Decision == plan.Run && (p.Installs(step) || step.Name == plan.Kubespray || step.Impact != "") && step.Name != plan.ControlPlane {
			lines = append(lines, step.Name+": "+step.Description)
		}
	}
	if len(lines) == 0 {
		lines = []string{"None in the files. `kud diff` also asks the cluster."}
	}
	t.row("\nChanges\n  %s", strings.Join(lines, "\n  "))
}

func (t table) details(p *plan.Plan) error {
	t.row("%s", settings(p.Settings))
	t.row("\nVariables that kud sets")
	for _, v := range p.Variables {
		value, err := json.Marshal(v.Shown())
		if err != nil {
			return err
		}
		t.row("  %s: %s\n      %s", v.Name, value, strings.TrimSuffix(v.Source+": "+v.Why, ": "))
	}
	t.row("\nOptimizations")
	for _, optimization := range p.Optimizations {
		if optimization.Off == "" {
			t.row("  %s\ton", optimization.Name)
		} else {
			t.row("  %s\toff: %s", optimization.Name, optimization.Off)
		}
	}
	return nil
}

// Check prints what the nodes showed.
func Check(out io.Writer, p *plan.Plan) error {
	t := newTable(out)
	if len(p.Nodes) > 0 {
		t.row("HOST\tADDRESS\tSYSTEM\tCPUS\tMEMORY\tFREE DISK\tJOINED")
		for _, n := range p.Nodes {
			t.row("%s\t%s\t%s\t%d\t%.1f GiB\t%.1f GiB\t%s", n.Name, cmp.Or(n.Address, "?"), printable(n.OS), n.CPUs, float64(n.MemoryMB)/1024, float64(n.FreeMB)/1024, yesNo(n.Joined))
		}
		if !p.Provisional {
			t.steps(p)
		}
		t.row("")
	}
	t.unchecked(p)
	t.findings(p.Findings)
	count := map[finding.Severity]int{}
	for _, problem := range p.Findings {
		count[problem.Severity]++
	}
	t.row("Errors: %d. Warnings: %d. Nothing was changed.", count[finding.Error], count[finding.Warning])
	return t.Flush()
}

func (t table) steps(p *plan.Plan) {
	t.row("\nSteps")
	for _, step := range p.Steps {
		switch {
		case step.Decision == plan.Verify:
			t.row("  %s\tskip\t%s, unless its live check fails", step.Name, step.Why)
		case step.Decision == plan.Run && step.Why == plan.Always, step.Decision == plan.Run && step.Test.Name != "":
			t.row("  %s\trun\talways: %s", step.Name, step.Description)
		case step.Decision == plan.Run:
			t.row("  %s\trun\t%s: %s", step.Name, step.Why, step.Description)
		default:
			t.row("  %s\tskip\t%s", step.Name, step.Why)
		}
	}
	if impacts := p.Impacts(); len(impacts) > 0 {
		t.row("\nWhat needs confirmation\n  %s", strings.ReplaceAll(strings.Join(impacts, "\n"), "\n", "\n  "))
	}
}

func (t table) unchecked(p *plan.Plan) {
	if p.Unchecked != "" {
		t.row("%s", p.Unchecked)
	}
}

func (t table) findings(findings finding.Findings) {
	for _, finding := range findings {
		t.row("%s: %s", finding.Severity, finding)
	}
}

func yesNo(is bool) string { return map[bool]string{true: "yes", false: "no"}[is] }
