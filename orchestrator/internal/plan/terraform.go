package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

const fromTerraform = "Terraform"

// SSHArguments names the variable that holds a host's pinned key, bastion, certificate and agent.
const SSHArguments = "kud_ssh_args"

// OwnSSHArguments returns the user's ansible_ssh_common_args for a host, which replaces kud's.
func (in *Input) OwnSSHArguments(host inventory.Host) (value any, given bool) {
	if value, given = in.Extra["ansible_ssh_common_args"]; !given {
		value, given = host.Vars["ansible_ssh_common_args"]
	}
	return value, given
}

// reviewTerraform follows all that sets a variable.
func (p *planner) reviewTerraform() {
	terraform := p.Config.Terraform
	if terraform.Source == "" {
		return
	}
	p.showTerraform()
	p.checkPinsApply()
	if p.Goal != Apply {
		return
	}
	p.checkHostsAreNamed()
	if terraform.Recalled && len(terraform.Copy.LeftOut) > 0 {
		p.found.Refuse("terraform", fmt.Sprintf("the last apply read Terraform's output from a pipe, and kud kept no copy of %s, which may hold secrets", strings.Join(terraform.Copy.LeftOut, " and ")),
			"Pipe it in again with --terraform -, or give a file or the working folder.")
	}
	if names := workerSetNames(terraform); len(names) > 0 {
		p.found.Add(finding.Notice, "terraform-workers", "kubeone_workers gives no hosts: "+finding.List(names)+" can only be created as MachineDeployments, and is not created unless the cluster runs machine-controller",
			"Install machine-controller as an addon, or list the machines in kubeone_static_workers.")
	}
}

func workerSetNames(terraform config.Terraform) (names []string) {
	for _, set := range terraform.Workers {
		names = append(names, set.Name)
	}
	return names
}

// showTerraform lists all that kud has made of the output.
func (p *planner) showTerraform() {
	file, terraform := p.Config.File, p.Config.Terraform
	for _, name := range slices.Sorted(maps.Keys(file.Variables)) {
		if v := file.Variables[name]; v.File != "" {
			p.set(Variable{Name: name, Value: p.Extra[name], Source: fromTerraform, Why: v.Key, shown: v.Shown, given: true})
			p.warnOfOverruledHost(name)
		}
	}
	show := func(key string, value any) {
		if value != "" {
			p.plan.Settings = append(p.plan.Settings, Setting{"terraform." + key, value, fromTerraform})
		}
	}
	if p.Config.Sources["terraform"] == "" {
		p.plan.Settings = append(p.plan.Settings, Setting{"terraform", terraform.Source, fromCluster})
	}
	show("provider", terraform.Provider)
	show("networkID", terraform.NetworkID)
	for _, host := range file.Hosts {
		show("hosts."+host.Name, describeMachine(host, terraform.Machines[host.Name]))
	}
}

func describeMachine(host config.Host, machine config.Machine) map[string]any {
	described := map[string]any{"hostKey": machine.HostKey, "certificate": machine.Certificate, "agent": machine.AgentSocket, "etcdVolume": host.EtcdVolumeID}
	if bastion := machine.Bastion; bastion != nil {
		described["bastion"], described["bastionHostKey"] = fmt.Sprintf("%s@%s:%d", bastion.User, bastion.Address, bastion.Port), bastion.HostKey
	}
	maps.DeleteFunc(described, func(_ string, value any) bool { return value == "" })
	for name, v := range host.Vars {
		described[name] = v.Shown
	}
	return described
}

func (p *planner) checkPinsApply() {
	var exposed []string
	for _, host := range p.Inventory.Hosts {
		own, given := p.OwnSSHArguments(host)
		if given && p.Config.Terraform.Machines[host.Name].HostKey != "" && !strings.Contains(fmt.Sprint(own), SSHArguments) {
			exposed = append(exposed, host.Name)
		}
	}
	if len(exposed) > 0 {
		p.found.AddOnHost(exposed[0], finding.Error, "host-keys", "your ansible_ssh_common_args would replace the host keys that Terraform pins for "+finding.List(exposed),
			"End it with {{ "+SSHArguments+" }}.")
		p.lastFindingIsAbout("ansible_ssh_common_args")
	}
}

func (p *planner) checkHostsAreNamed() {
	var unnamed []string
	for _, host := range p.Inventory.Hosts {
		if p.Config.Terraform.Machines[host.Name].Unnamed {
			unnamed = append(unnamed, host.Name)
		}
	}
	if len(unnamed) == 0 {
		return
	}
	severity, message := finding.Notice, "Terraform gives no hostnames, so kud names these after their addresses: "+finding.List(unnamed)
	if provider, _ := literal(p.effective("cloud_provider")); provider == "external" {
		severity, message = finding.Error, message+". The cloud controller would not find them"
	}
	p.found.AddOnHost(unnamed[0], severity, "terraform-hostnames", message, "Add hostnames to the output, as the cloud knows them, before the first apply: a node cannot be renamed.")
}

func (p *planner) rememberTerraform() {
	if terraform := p.Config.Terraform; terraform.Source != "" {
		p.plan.Record.Terraform = &state.Terraform{Source: terraform.Source, Copy: terraform.Copy}
	}
}

func (p *planner) listMachinesStep() {
	var jobs []string
	for _, machine := range p.Config.Terraform.Machines {
		if len(machine.Annotations)+len(machine.RemovedLabels) > 0 {
			jobs = []string{"annotate nodes and remove labels, as Terraform says"}
		}
	}
	if names := workerSetNames(p.Config.Terraform); len(names) > 0 {
		jobs = append(jobs, "apply the MachineDeployments "+strings.Join(names, ", "))
	}
	if len(jobs) > 0 {
		p.add(Step{Name: Machines, Log: "machines.log", Description: strings.Join(jobs, "; ")})
	}
}
