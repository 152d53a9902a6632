package plan

import (
	"cmp"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/plan/change"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
)

// rememberAddons keeps the user's list apart, so that a requirement is dropped with what required it.
func rememberAddons(in *Input, existing input.Existing, record *state.Record) {
	record.Manifests, record.AddonVersions = in.Config.Manifests, map[string]string{}
	for _, a := range slices.Concat(in.Dropped, in.Addons) {
		if a.BuiltIn && a.Version != "" {
			record.AddonVersions[a.Name] = a.Version
		}
	}
	for _, a := range in.Addons {
		if a.NeededBy == "" {
			record.Addons = append(record.Addons, a.Name)
		} else {
			record.OtherAddons = append(record.OtherAddons, a.Name)
		}
	}
	if existing.Exists {
		record.OtherAddons = append(record.OtherAddons, in.DroppedAddons()...)
	}
	if existing.Exists && in.Config.Addons == nil {
		record.AddonVersions = in.Record.AddonVersions // they are another admin's
	}
}

// loginVariables are those that differ from host to host, and are no secrets.
var loginVariables = []string{"ip", "ansible_user", "ansible_ssh_user", "ansible_port", "ansible_ssh_port", "ansible_ssh_private_key_file"}

func rememberMembers(in *Input, existing input.Existing, leaving []RemovedHost) (members []state.Member) {
	known := map[string]string{}
	for _, member := range in.Record.Members {
		known[member.Name] = member.Machine
	}
	for _, host := range in.Inventory.Hosts {
		member := state.Member{Name: host.Name, Address: host.Address, Roles: host.Roles, Machine: known[host.Name],
			Vars: map[string]string{}}
		if facts := in.Observed.Facts(host.Name); facts != nil {
			member.Machine = facts.MachineID()
		}
		for _, name := range loginVariables {
			if value, ok := hostvars.Literal(host.Vars[name]); ok {
				member.Vars[name] = value
			}
		}
		members = append(members, member)
	}
	if existing.Established {
		for _, member := range in.GoneMembers() {
			if in.Goal != Apply || in.Archive != nil || slices.ContainsFunc(leaving, func(l RemovedHost) bool { return l.Name == member.Name }) {
				members = append(members, member)
			}
		}
	}
	return members
}

// storableMirror returns the run's mirror, or nil when it holds a secret.
func storableMirror(in *Input) *state.Mirror {
	if mirror := in.Config.Mirror; !input.HoldsSecret(in, mirror.Files+"\n"+mirror.Registry) {
		return &state.Mirror{Files: mirror.Files, Registry: mirror.Registry}
	}
	return nil
}

// keptVariables cannot change under a running cluster by running cluster.yml again.
var keptVariables = []string{
	"container_manager", "etcd_deployment_type", "kubelet_cgroup_driver", "kube_version",
	"cluster_name", "dns_domain", "kube_network_plugin", "kube_pods_subnet", "kube_service_addresses",
}

func remember(in *Input, existing input.Existing, set *vars.Set, plan *Plan, kata vars.KataChoice, abandonedUpgrade bool) state.Record {
	record := state.Record{
		Inventory:         in.Config.Inventory,
		File:              in.Config.File.Path,
		Installed:         existing.Established,
		InstallerDefaults: existing.InstallerDefaults,
		Kubespray:         in.Release.Tag,
		BuiltWith:         map[string]string{},
		Proxied:           set.Proxied(),
		PolicyAPI:         kata.PolicyAPI,
		AddonsDir:         in.Config.AddonsDir,
		TestImage:         in.Config.Tests.Image,
	}
	if set.Effective("kube_network_plugin") == nil && in.Release.Known() && !existing.Established {
		record.BuiltWith["kube_network_plugin"] = "calico" // kubespray's default
	}
	for _, host := range in.Inventory.Hosts {
		record.Addresses = append(record.Addresses, host.Address)
	}
	for _, name := range keptVariables {
		if value, ok := hostvars.Literal(set.Effective(name)); ok {
			record.BuiltWith[name] = value
		}
	}
	record.EarlierInventories = in.Config.EarlierInventories
	if record.Name, record.Overruled = in.Config.Name, change.Overruled(set); existing.Exists {
		record.Name = cmp.Or(in.Record.Name, record.Name)
	}
	record.Members = rememberMembers(in, existing, plan.Change.Leaving)
	rememberVersions(in, existing, &record, plan.Change.Upgrade != nil, abandonedUpgrade)
	if terraform := in.Config.Terraform; terraform.Source != "" {
		record.Terraform = &state.Terraform{Source: terraform.Source, Copy: terraform.Copy}
	}
	// A running cluster's mirror stays as it is: the step that gives the nodes another notes that.
	if record.Mirror = plan.Mirror; existing.Established && in.Goal != Adopt {
		record.Mirror = in.Record.Mirror
	}
	if record.Backups = plan.Backups; in.Goal != Apply {
		record.Backups = in.Record.Backups
	}
	record.Kata = rememberKata(in, existing, kata.Source)
	rememberAddons(in, existing, &record)
	return record
}

// backups changes only what the run names: another admin's file must not end the backups, or their encryption.
func backups(in *Input, existing input.Existing) (kept state.Backups) {
	asked := in.Config.Backup
	if existing.Exists {
		kept = in.Record.Backups
	}
	if asked.Schedule != config.None || kept.Schedule != "" {
		kept.Schedule = cmp.Or(asked.Schedule, kept.Schedule)
	}
	if in.Config.Sources["backup.keep"] != "" || (kept.Keep == 0 && kept.Scheduled()) {
		kept.Keep = asked.Keep
	}
	if in.Config.Sources["backup.recipients"] != "" {
		kept.Recipients = asked.Keys()
	}
	return kept
}

// rememberExternal keeps the record whole, since the folder may be that of a cluster that kud built.
func rememberExternal(in *Input, existing input.Existing, kata *state.Kata) state.Record {
	record := in.Record
	record.Addons, record.OtherAddons, record.AddonsDir, record.TestImage = nil, nil, in.Config.AddonsDir, in.Config.Tests.Image
	if record.Inventory == "" {
		record.Kubeconfig, record.Server, record.File = in.Config.Kubeconfig, in.Server, in.Config.File.Path
	}
	record.Kata = rememberKata(in, existing, kata)
	rememberAddons(in, existing, &record)
	return record
}

func rememberKata(in *Input, existing input.Existing, kata *state.Kata) *state.Kata {
	if kata == nil && existing.Exists {
		kata = in.Record.Kata // leaving Kata alone does not remove it
	}
	if kata != nil && (redact.URL(kata.Chart) != kata.Chart ||
		(in.Config.Source("kata.chart") == vars.FromFile && input.HoldsSecret(in, kata.Chart))) {
		// The URL holds a secret. Later runs take the chart from the file, or from the release.
		return &state.Kata{Shims: kata.Shims, ValuesFile: kata.ValuesFile}
	}
	return kata
}

// rememberVersions leaves an upgrade out: the step notes it when it begins, and when it ends.
func rememberVersions(in *Input, existing input.Existing, record *state.Record, upgrades, abandonedUpgrade bool) {
	if existing.Established {
		if !abandonedUpgrade {
			record.Upgrade = in.Record.Upgrade
		}
		if in.Record.Installed && (upgrades || in.Goal != Apply || in.Archive != nil) {
			record.Kubespray = in.Record.Kubespray
		}
		if kept := existing.BuiltWith[input.KubeVersion]; kept != "" {
			record.BuiltWith[input.KubeVersion] = kept
		}
	}
}
