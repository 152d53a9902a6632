package plan

import (
	"cmp"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/plan/change"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/optimize"
	"kud/orchestrator/internal/plan/vars"
)

// Make plans a run. Errors are among the plan's findings.
func Make(in Input) *Plan {
	if in.Goal == Inspect {
		in.Goal = Test
	}
	plan := Refused(in.Config.Name, nil)
	plan.Hosts = append(plan.Hosts, in.Inventory.Hosts...)
	fill := planWithHosts
	if in.IsExternal() {
		fill = planExternal
	}
	d := fill(&in, plan)
	plan.Kata, plan.WebhookClass, plan.Addons = d.kata.Source, d.kata.Class, in.Addons
	plan.Variables = append(plan.Variables, d.set.Shown()...)
	listSteps(d)
	plan.Settings = append(plan.Settings, listSettings(&in, d.existing, plan.Kata)...)
	plan.Settings = append(plan.Settings, showAddonValues(&in, plan.Steps)...)
	slices.SortStableFunc(plan.Settings, func(a, b Setting) int { return cmp.Compare(a.Key, b.Key) })
	hideSecrets(&in, plan)
	in.Config.File.Place(plan.Findings)
	plan.Findings.Waive(in.Config.SkipChecks)
	return plan
}

// planWithHosts plans for a cluster whose hosts kud manages. Findings keep the order in which the parts add them.
func planWithHosts(in *Input, plan *Plan) draft {
	found := &plan.Findings
	plan.Kubespray, plan.Provisional = in.Release.Tag, !in.Observed.Complete()
	set := vars.NewSet(in, found)
	vars.LeaveRequirementsToKubespray(in, set, found)
	input.CheckHosts(in, found)
	existing := input.Recall(in, found)
	change.CheckFixedSettings(in, existing, set, found)

	// Each of these adds to the set, and sees what those before it have added.
	vars.SetAddonVariables(in, existing, set, found)
	vars.SetInstallerDefaults(in, existing, set, found)
	runtime := vars.ChooseRuntime(in, existing, set, found)
	vars.SetContainerdOverrides(in, existing, set, runtime, found)
	vars.SetComponentVersions(set)
	upgrade, abandonedUpgrade := change.ChooseVersion(in, existing, set, found)
	vars.KeepNetwork(in, existing, set)
	vars.SetConditionalAddonVariables(in, existing, set, found)
	vars.SetArtifacts(in, set, found)
	vars.SetProxy(in, existing, set, found)
	vars.UseMirror(in, set, runtime, found)
	plan.RegistryFolders = vars.SetRegistries(in, set, runtime, found)
	vars.KeepDownloadsOnTheNodes(in, set, runtime, found)
	vars.ChooseCloud(in, existing, set, found)
	kata := vars.ChooseKata(in, existing, set, runtime, found)
	vars.SetGates(in, set, kata.PolicyAPI)
	volumes := vars.ChooseVolumes(in, set, found)
	vars.CheckAddons(in, existing, set, found)
	plan.rules = vars.ApplyRules(in, set, found)
	vars.AvoidDeadlocks(in, set, found)
	vars.ReviewTerraform(in, set, found)
	vars.LetKubesprayResume(in, set)

	describeCluster(in, set, plan)
	plan.Runtime, plan.ImageRepository = runtime, set.ImageRepository()
	plan.Volumes, plan.EtcdIsPod = volumes, volumes != nil && set.EtcdIsPod()
	plan.Settings = append(plan.Settings, append(cloudSettings(in), terraformSettings(in)...)...)
	plan.Wanted = wantedCluster(in, existing, set, runtime, kata.Source != nil, volumes)
	if plan.Backups = backups(in, existing); plan.Backups.Scheduled() {
		plan.Wanted.BackupSchedule, plan.Wanted.EncryptsBackups = plan.Backups.Schedule, len(plan.Backups.Recipients) > 0
	}
	plan.Nodes = checkNodes(in, found, plan.Wanted)
	plan.Live = compareWithNodes(in, existing, set, plan.Wanted)
	if in.Observed != nil {
		plan.Live.ChangingCPUPolicy = plan.Wanted.ChangingCPUPolicy(in.Observed.Machines)
		plan.Live.Swapping = plan.Wanted.Swapping(in.Observed.Machines)
	}
	plan.Change = change.Find(in, existing, set, found, upgrade)
	if in.Goal == Maintain {
		plan.Maintenance = change.PlanMaintenance(in, plan.Change, found)
	}
	plan.Optimizations, plan.Tuning = optimize.Choose(in, set, runtime, found, upgrade != nil), in.Release.Tuning
	if plan.Uses(DeadRoles) && in.Goal == Apply {
		plan.DeadTags = optimize.DeadTags(in.Release.Tuning, set)
	}
	if plan.Uses(Shortcuts) {
		plan.Amendments = optimize.Amendments(in, set, runtime)
	}
	plan.Mirror, plan.unknownMirror = storableMirror(in), change.UnknownMirror(in)
	plan.Record = remember(in, existing, set, plan, kata, abandonedUpgrade)
	if plan.Kubernetes, _ = hostvars.Literal(set.Effective(input.KubeVersion)); set.Effective(input.KubeVersion) == nil {
		plan.Kubernetes = in.Release.KubeDefault
	}
	plan.NetworkPlugin = plan.Record.BuiltWith["kube_network_plugin"]
	vars.ShowFileVariables(in, set, found)
	return draft{in, existing, set, kata, plan}
}

// planExternal plans Kata, addons and tests. Until the cluster is asked, it is taken to have all that they need.
func planExternal(in *Input, plan *Plan) draft {
	found, existing := &plan.Findings, input.Existing{Exists: true}
	set, runtime := vars.NewSet(in, found), config.Containerd
	if in.External != nil {
		runtime, plan.Live.Machines = in.External.Runtime, in.External.Machines
	}
	plan.Provisional, plan.Runtime = in.External == nil, runtime
	describeCluster(in, set, plan)
	vars.LeaveRequirementsToKubespray(in, set, found)
	vars.LeaveCloudAlone(in, found)
	kata := vars.ChooseKata(in, existing, set, runtime, found)
	vars.CheckAddons(in, existing, set, found)
	input.CheckExternal(in, found)
	plan.Record = rememberExternal(in, existing, kata.Source)
	return draft{in, existing, set, kata, plan}
}

// describeCluster tells the steps after kubespray what to expect.
func describeCluster(in *Input, set *vars.Set, plan *Plan) {
	mode, _ := hostvars.Literal(set.Effective("dns_mode"))
	plan.NoClusterDNS = mode == "none" || mode == "manual"
	plan.ProxyMode = set.ProxyMode()
	plan.NodesRenamed = set.Effective("kube_override_hostname") != nil
	plan.HelmOnNodes, _ = hostvars.Truth(set.Effective("helm_enabled"))
	registry, ok := hostvars.Literal(set.Effective("docker_image_repo"))
	if !ok {
		registry = "docker.io"
	}
	plan.TestImage = cmp.Or(in.Config.Tests.Image, registry+"/library/busybox:1.37.0")
}
