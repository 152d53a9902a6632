package plan

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubespray"
)

// The levers that speed kubespray up.
const (
	Staging     = "staging"
	Mitogen     = "mitogen"
	WarmWorkers = "warm-workers"
	QuickSkips  = "quick-skips"
	Forks       = "forks"
	DeadRoles   = "dead-roles"
)

// Lever is one way of speeding kubespray up. None changes the cluster that it builds.
type Lever struct {
	Name string `json:"name"`
	// Off, when set, is why the lever steps aside.
	Off string `json:"off,omitempty"`
}

// Uses reports whether the run uses a lever.
func (p *Plan) Uses(lever string) bool { return slices.Contains(p.Levers, Lever{Name: lever}) }

func (p *planner) chooseLevers() {
	if p.Goal != Apply && p.Goal != Reset {
		return
	}
	var unverified string
	if !p.Release.Known() {
		unverified = "it is not verified on kubespray " + p.Release.Tag
	}
	p.plan.Levers = []Lever{
		{Staging, cmp.Or(unverified, p.whyNotStage(), p.upgradesTheSystem())},
		{Mitogen, cmp.Or(unverified, p.whyNotMitogen(), p.upgradesTheSystem())},
		{WarmWorkers, unverified},
		{QuickSkips, unverified},
		{Forks, ""},
		{DeadRoles, unverified},
	}
	var names []string
	for i, lever := range p.plan.Levers {
		names = append(names, lever.Name)
		if p.Config.Plain {
			p.plan.Levers[i].Off = "--plain"
		} else if slices.Contains(p.Config.SkipLevers, lever.Name) {
			p.plan.Levers[i].Off = "--skip-lever"
		}
	}
	for _, name := range p.Config.SkipLevers {
		if !slices.Contains(names, name) {
			p.plan.Findings.Refuse("lever", fmt.Sprintf("--skip-lever: there is no lever %q", name), "The levers are "+strings.Join(names, ", ")+".")
		}
	}
	if p.plan.Uses(DeadRoles) && p.Goal == Apply {
		p.plan.DeadTags = p.deadTags()
	}
}

// differs reports whether a variable has, or could have, another value than these on some host.
func (p *planner) differs(name string, usual ...any) bool {
	values := slices.Collect(maps.Values(p.ownByHost(name)))
	if set, isSet := p.setByKud(name); isSet {
		if !set.Default {
			values = nil
		}
		values = append(values, set.Value)
	}
	// The text "false" differs from false: most of kubespray's conditions take it for true.
	return slices.ContainsFunc(values, func(value any) bool {
		return !slices.ContainsFunc(usual, func(one any) bool { return reflect.DeepEqual(one, value) })
	})
}

// whyNotStage names a setting under which kubespray fetches other files than its list says, or in another way.
func (p *planner) whyNotStage() string {
	if p.plan.Runtime != config.Containerd {
		return "the runtime is not containerd"
	}
	if p.differs("etcd_deployment_type", "host") {
		return "etcd_deployment_type is not host"
	}
	for _, name := range []string{"skip_downloads", "download_run_once", "download_localhost", "download_force_cache"} {
		if p.differs(name, false) {
			return name + " is on"
		}
	}
	for _, name := range []string{"downloads", "download_defaults", "deploy_container_engine"} {
		if len(p.ownByHost(name)) > 0 {
			return name + " is set"
		}
	}
	return p.whoIsNotReady()
}

// upgradesTheSystem is a reason when kubespray may replace the Python that Mitogen keeps running, and reboot.
// A reboot can empty /tmp, so kubespray then needs its own download role.
func (p *planner) upgradesTheSystem() string {
	if p.plan.Change.Upgrade != nil && p.differs("system_upgrade", false) {
		return "system_upgrade is on"
	}
	return ""
}

// whoIsNotReady names a host that preflight has not seen to be fit for Ansible's modules.
func (p *planner) whoIsNotReady() string {
	for _, host := range p.Inventory.Hosts {
		if p.Observed != nil && p.Observed.Machines[host.Name] != nil && !p.Observed.Machines[host.Name].ReadyForModules() {
			return host.Name + " needs kubespray's bootstrap first"
		}
		if slices.Contains(p.Inventory.Groups["calico_rr"], host.Name) && !slices.Contains(host.Roles, inventory.Worker) {
			return host.Name + " is only a route reflector"
		}
	}
	return ""
}

// whyNotMitogen names a way to log in that Mitogen was not verified with.
func (p *planner) whyNotMitogen() string {
	switch {
	case p.differs("ansible_connection", "ssh", "local"):
		return "ansible_connection is neither ssh nor local"
	case p.differs("ansible_become_method", "sudo"):
		return "ansible_become_method is not sudo"
	}
	// Mitogen insists on a recorded host key, which the user's own arguments may keep preflight from recording.
	for _, name := range []string{"ansible_ssh_args", "ansible_become_flags", "ansible_become_exe"} {
		if len(p.ownByHost(name)) > 0 {
			return name + " is set"
		}
	}
	for _, name := range []string{"ANSIBLE_SSH_ARGS", "ANSIBLE_BECOME_FLAGS", "ANSIBLE_BECOME_EXE", "ANSIBLE_BECOME_METHOD", "ANSIBLE_STRATEGY", "ANSIBLE_TRANSPORT"} {
		if slices.Contains(p.Environment, name) {
			return name + " is set"
		}
	}
	return p.whoIsNotReady()
}

func (p *planner) deadTags() (tags []string) {
	for _, feature := range kubespray.Features {
		if !slices.ContainsFunc(feature.Switches, func(name string) bool { return p.differs(name, feature.Off) }) {
			tags = append(tags, feature.Tag)
		}
	}
	return tags
}
