package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

// FromTerraform is the source of what its output gives.
const FromTerraform = "Terraform"

// ReviewTerraform follows all that sets a variable.
func ReviewTerraform(in *input.Input, set *Set, found *finding.Findings) {
	terraform := in.Config.Terraform
	if terraform.Source == "" {
		return
	}
	showTerraform(in, set, found)
	checkPinsApply(in, found)
	if in.Goal != input.Apply {
		return
	}
	checkHostsAreNamed(in, set, found)
	if terraform.Recalled && len(terraform.Copy.LeftOut) > 0 {
		found.Refuse("terraform", fmt.Sprintf("the last apply read Terraform's output from a pipe, and kud kept no copy of %s, "+
			"which may hold secrets", strings.Join(terraform.Copy.LeftOut, " and ")),
			"Pipe it in again with --terraform -, or give a file or the working folder.")
	}
	if names := input.WorkerSetNames(terraform); len(names) > 0 {
		found.Add(finding.Notice, "terraform-workers",
			"kubeone_workers gives no hosts: "+finding.List(names)+" can only be created as MachineDeployments, and is not "+
				"created unless the cluster runs machine-controller",
			"Install machine-controller as an addon, or list the machines in kubeone_static_workers.")
	}
}

// showTerraform lists the variables that kud has made of the output.
func showTerraform(in *input.Input, set *Set, found *finding.Findings) {
	file := in.Config.File
	for _, name := range slices.Sorted(maps.Keys(file.Variables)) {
		if v := file.Variables[name]; v.File != "" {
			set.Put(Variable{Name: name, Value: in.Extra[name], Source: FromTerraform, Why: v.Key, shown: v.Shown, given: true})
			warnOfOverruledHost(in, found, name)
		}
	}
}

func checkPinsApply(in *input.Input, found *finding.Findings) {
	var exposed []string
	for _, host := range in.Inventory.Hosts {
		own, given := in.OwnSSHArguments(host)
		if given && in.Config.Terraform.Machines[host.Name].HostKey != "" && !strings.Contains(fmt.Sprint(own), input.SSHArguments) {
			exposed = append(exposed, host.Name)
		}
	}
	if len(exposed) > 0 {
		found.AddOnHost(exposed[0], finding.Error, "host-keys",
			"your ansible_ssh_common_args would replace the host keys that Terraform pins for "+finding.List(exposed),
			"End it with {{ "+input.SSHArguments+" }}.")
		found.About("ansible_ssh_common_args")
	}
}

func checkHostsAreNamed(in *input.Input, set *Set, found *finding.Findings) {
	var unnamed []string
	for _, host := range in.Inventory.Hosts {
		if in.Config.Terraform.Machines[host.Name].Unnamed {
			unnamed = append(unnamed, host.Name)
		}
	}
	if len(unnamed) == 0 {
		return
	}
	severity, message := finding.Notice, "Terraform gives no hostnames, so kud names these after their addresses: "+finding.List(unnamed)
	if provider, _ := hostvars.Literal(set.Effective("cloud_provider")); provider == "external" {
		severity, message = finding.Error, message+". The cloud controller would not find them"
	}
	found.AddOnHost(unnamed[0], severity, "terraform-hostnames", message,
		"Add hostnames to the output, as the cloud knows them, before the first apply: a node cannot be renamed.")
}
