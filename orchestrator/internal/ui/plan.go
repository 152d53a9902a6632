package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"kud/orchestrator/internal/plan"
)

// Plan prints a plan for people.
func Plan(out io.Writer, p *plan.Plan) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	if len(p.Steps) > 0 {
		row("Cluster %s, with kubespray %s and %s", p.Name, p.Kubespray, cmp.Or(p.Runtime, "the inventory's runtime"))
		row("\nHosts")
		for _, host := range p.Hosts {
			row("  %s\t%s\t%s", host.Name, host.Address, strings.Trim(fmt.Sprint(host.Roles), "[]"))
		}
		row("\nSteps")
		for _, step := range p.Steps {
			if step.Skip != "" {
				row("  %s\tskipped: %s", step.Name, step.Skip)
			} else {
				row("  %s\t%s", step.Name, step.Description)
			}
		}
		row("%s", settings(p.Settings))
		row("\nVariables that kud sets")
		for _, v := range p.Variables {
			value, err := json.Marshal(v.Shown())
			if err != nil {
				return err
			}
			row("  %s: %s\n      %s", v.Name, value, strings.TrimSuffix(v.Source+": "+v.Why, ": "))
		}
		row("\nThe nodes were not looked at. A cluster that is on them already keeps its settings.")
	}
	for _, finding := range p.Findings {
		row("%s: %s", finding.Severity, finding)
	}
	return table.Flush()
}
