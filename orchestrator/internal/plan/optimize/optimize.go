// Package optimize chooses the ways in which kubespray is sped up.
package optimize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/validate/nodes"
)

// The optimizations that speed kubespray up.
const (
	Staging     = "staging"
	Mitogen     = "mitogen"
	WarmWorkers = "warm-workers"
	QuickSkips  = "quick-skips"
	Forks       = "forks"
	DeadRoles   = "dead-roles"
	Shortcuts   = "shortcuts"
)

// Names lists them.
var Names = []string{Staging, Mitogen, WarmWorkers, QuickSkips, Forks, DeadRoles, Shortcuts}

// patchedAnsibleBelow bounds the ansible-core whose private parts the plugins know.
const patchedAnsibleBelow = "2.19.0"

// Optimization is one way of speeding kubespray up. None changes the cluster that it builds.
type Optimization struct {
	Name string `json:"name"`
	// Off, when set, is why it is disabled.
	Off string `json:"off,omitempty"`
}

// Choose returns every optimization, with the reason for each that is off.
func Choose(in *input.Input, set *vars.Set, runtime string, found *finding.Findings, upgrades bool) []Optimization {
	if in.Goal != input.Apply && in.Goal != input.Reset {
		return nil
	}
	var unverified string
	if in.Release.Tuning == nil {
		unverified = "it is not verified on kubespray " + in.Release.Tag
	}
	// These change how Ansible works, so they run only in the playbooks for which a test compares the cluster.
	untested := cmp.Or(unverified, whyNotPatch(in, upgrades))
	off := map[string]string{
		Staging:     cmp.Or(unverified, whyNotStage(in, set, runtime), upgradesTheSystem(set, upgrades)),
		Mitogen:     cmp.Or(unverified, whyNotMitogen(in, set), upgradesTheSystem(set, upgrades)),
		WarmWorkers: untested, QuickSkips: untested, Shortcuts: untested, DeadRoles: unverified,
	}
	var all []Optimization
	for _, name := range Names {
		if in.Config.Plain {
			off[name] = "--plain"
		} else if slices.Contains(in.Config.SkipOptimizations, name) {
			off[name] = "--skip-lever"
		}
		all = append(all, Optimization{name, off[name]})
	}
	for _, name := range in.Config.SkipOptimizations {
		if !slices.Contains(Names, name) {
			found.Refuse("lever", fmt.Sprintf("--skip-lever: there is no optimization %q", name), "Choose from "+strings.Join(Names, ", ")+".")
		}
	}
	return all
}

func whyNotPatch(in *input.Input, upgrades bool) string {
	switch {
	case !in.Release.HasAnsibleBelow(patchedAnsibleBelow):
		return "it is not verified on the ansible-core of kubespray " + in.Release.Tag
	case upgrades:
		return "it is not verified in an upgrade"
	case in.Goal == input.Reset:
		return "it is not verified in a reset"
	}
	return ""
}

// whyNotStage names a setting under which kubespray fetches other files than its list says, or in another way.
func whyNotStage(in *input.Input, set *vars.Set, runtime string) string {
	if runtime != config.Containerd {
		return "the runtime is not containerd"
	}
	if set.Differs("etcd_deployment_type", "host") {
		return "etcd_deployment_type is not host"
	}
	for _, name := range []string{"skip_downloads", "download_run_once", "download_localhost", "download_force_cache"} {
		if set.Differs(name, false) {
			return name + " is on"
		}
	}
	for _, name := range []string{"downloads", "download_defaults", "deploy_container_engine"} {
		if len(set.OwnByHost(name)) > 0 {
			return name + " is set"
		}
	}
	return whoIsNotReady(in)
}

// upgradesTheSystem is a reason when kubespray may replace the Python that Mitogen keeps running, and reboot.
// A reboot can empty /tmp, so kubespray then needs its own download role.
func upgradesTheSystem(set *vars.Set, upgrades bool) string {
	if upgrades && set.Differs("system_upgrade", false) {
		return "system_upgrade is on"
	}
	return ""
}

// whoIsNotReady names a host that preflight has not seen to be fit for Ansible's modules.
func whoIsNotReady(in *input.Input) string {
	for _, host := range in.Inventory.Hosts {
		if in.Observed != nil && in.Observed.Machines[host.Name] != nil && !in.Observed.Machines[host.Name].ReadyForModules() {
			return host.Name + " needs kubespray's bootstrap first"
		}
		if slices.Contains(in.Inventory.Groups["calico_rr"], host.Name) && !slices.Contains(host.Roles, inventory.Worker) {
			return host.Name + " is only a route reflector"
		}
	}
	return ""
}

// whyNotMitogen names a way to log in that Mitogen was not verified with.
func whyNotMitogen(in *input.Input, set *vars.Set) string {
	switch {
	case set.Differs("ansible_connection", "ssh", "local"):
		return "ansible_connection is neither ssh nor local"
	case set.Differs("ansible_become_method", "sudo"):
		return "ansible_become_method is not sudo"
	}
	// Mitogen insists on a recorded host key, which the user's own arguments may keep preflight from recording.
	for _, name := range []string{"ansible_ssh_args", "ansible_become_flags", "ansible_become_exe"} {
		if len(set.OwnByHost(name)) > 0 {
			return name + " is set"
		}
	}
	for _, name := range []string{"ANSIBLE_SSH_ARGS", "ANSIBLE_BECOME_FLAGS", "ANSIBLE_BECOME_EXE", "ANSIBLE_BECOME_METHOD",
		"ANSIBLE_STRATEGY", "ANSIBLE_TRANSPORT"} {
		if slices.Contains(in.Environment, name) {
			return name + " is set"
		}
	}
	return whoIsNotReady(in)
}

// Amendments returns the shortcuts that hold for what preflight has seen, by the name of the task.
func Amendments(in *input.Input, set *vars.Set, runtime string) map[string]kubespray.Amendment {
	everyHost := func(holds func(name string, machine *nodes.Facts) bool) bool {
		return in.Observed != nil && !slices.ContainsFunc(in.Inventory.Hosts, func(host inventory.Host) bool {
			machine := in.Observed.Machines[host.Name]
			return machine == nil || !holds(host.Name, machine)
		})
	}
	tuning := in.Release.Tuning
	amendments := maps.Clone(tuning.Always)
	if !set.Differs("etcd_deployment_type", "host") && everyHost(func(_ string, m *nodes.Facts) bool { return !m.HasHadEtcd() }) {
		maps.Copy(amendments, tuning.NewEtcd)
	}
	if runtime == config.Containerd && everyHost(func(_ string, m *nodes.Facts) bool { return !m.Has("docker.service") && !m.Has("crio.service") }) {
		maps.Copy(amendments, tuning.OnlyContainerd)
	}
	if everyHost(func(name string, m *nodes.Facts) bool { return m.IsNamed(name) }) {
		maps.Copy(amendments, tuning.Named)
	}
	return amendments
}

// DeadTags returns the tags of the features of kubespray that are off.
func DeadTags(tuning *kubespray.Tuning, set *vars.Set) (tags []string) {
	for _, feature := range tuning.Features {
		if !slices.ContainsFunc(feature.Switches, func(name string) bool { return set.Differs(name, feature.Off) }) {
			tags = append(tags, feature.Tag)
		}
	}
	return tags
}
