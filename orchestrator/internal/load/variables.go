package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
)

// readVariables takes those of -e, and beneath them those of cluster.yaml.
func readVariables(ctx context.Context, in *plan.Input, runner *ansible.Runner, secrets *redact.Secrets) (err error) {
	if in.Extra, err = runner.UseExtraVars(ctx, in.Config.ExtraVars); err != nil {
		return err
	}
	secrets.AddVariables(in.Extra)
	in.DropOverriddenVariables()
	file := in.Config.File
	// The name of Terraform's endpoint goes with its address.
	const domain = "apiserver_loadbalancer_domain_name"
	if _, overridden := in.Extra["loadbalancer_apiserver"]; overridden && file.Variables[domain].File != "" {
		delete(file.Variables, domain)
	}
	if len(file.Variables) == 0 {
		return nil
	}
	content, err := json.Marshal(config.Values(file.Variables))
	if err != nil {
		return err
	}
	path, err := runner.WriteFile("file-*.json", content)
	runner.ExtraVars = slices.Insert(runner.ExtraVars, 0, path)
	// Through JSON, the values get the types that those from Ansible have.
	err = errors.Join(err, json.Unmarshal(content, &in.Extra))
	secrets.AddVariables(in.Extra)
	return err
}

// checkFile reports what is at odds between cluster.yaml and the rest.
func checkFile(in plan.Input, found *finding.Findings) {
	file := in.Config.File
	if recorded := in.Record.File; recorded != "" && file.Path == "" {
		found.Add(finding.Warning, "cluster-file", fmt.Sprintf("the last apply read %s, and this run does not", recorded),
			"Its variables and addon values are missing here. Give it with -f, or --name alone.")
	}
	if bastions := in.Inventory.Groups["bastion"]; file.Bastion != nil && len(bastions) > 1 {
		*found = append(*found, finding.Finding{
			Check: "cluster-file", Severity: finding.Error, Final: true, File: file.Path, Line: file.Bastion.Line,
			Message: fmt.Sprintf("the inventory has a bastion too, %s", bastions[0]), Hint: "Keep one of them.",
		})
	}
}
