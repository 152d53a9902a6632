package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/nodes"
)

// readyTries is kubespray's wait for Ready control-plane nodes, which comes before its network plugin.
const readyTries = "control_plane_node_become_ready_tries"

// Live is the part of the live checks that the nodes answer. Each text is empty when all is well.
type Live struct {
	// Machines changes when a node is added or rebuilt. It is empty until the nodes are looked at.
	Machines string
	// Unprepared, Unjoined and Stopped say what preconfigure or kubespray would have to repair.
	Unprepared, Unjoined, Stopped string
	// Unmounted names a host whose etcd volume is not in place.
	Unmounted string
	// NoCluster is set when the nodes were looked at, and hold none.
	NoCluster bool
}

func (p *planner) checkNodes() {
	p.letKubesprayResume()
	p.plan.Wanted = p.wantedCluster()
	if p.Observed == nil {
		return
	}
	for _, silent := range p.Observed.Silent {
		if p.Observed.Suffices(p.Goal) {
			silent.Severity = finding.Warning
		}
		*p.found = append(*p.found, silent)
	}
	p.plan.Nodes = p.plan.Wanted.Summaries(p.Observed.Machines)
	if p.Goal == Apply {
		*p.found = append(*p.found, p.plan.Wanted.Judge(p.Observed.Machines)...)
	}
	if len(p.Observed.Silent) == 0 {
		p.compareWithNodes()
	}
}

// letKubesprayResume is for a run that broke between kubeadm and the network
// plugin. No node is Ready then, so kubespray would wait in vain before it got
// to the plugin again. kud's health step does that waiting afterwards.
func (p *planner) letKubesprayResume() {
	if !p.networked(p.Inventory.Names(inventory.ControlPlane)...) {
		p.setDefault(readyTries, 0, fromKud, "a run that broke before the network plugin can resume")
	}
}

// networked reports whether all these hosts have joined and have a pod network.
func (p *planner) networked(hosts ...string) bool {
	if p.Observed == nil {
		return p.Record.Installed
	}
	return !slices.ContainsFunc(hosts, func(name string) bool {
		facts := p.Observed.Machines[name]
		return facts == nil || !facts.Joined() || !facts.Has(nodes.PodNetwork)
	})
}

func (p *planner) wantedCluster() *nodes.Cluster {
	set := map[string]Variable{}
	for _, v := range p.plan.Variables {
		if text, isTemplate := v.Value.(template); isTemplate {
			v.Value = string(text)
		}
		set[v.Name] = v
	}
	cluster := &nodes.Cluster{
		Hosts: p.Inventory.Hosts, Runtime: p.plan.Runtime, KubeMinor: p.kubeMinor(), Kata: p.plan.Kata != nil, Needs: p.addonNeeds(), Volumes: p.plan.Volumes,
		BalancerName: p.Release.BalancerName, OldestPython: 7, Lenient: p.Config.Installer, Thorough: p.Thorough,
		Offline: p.Config.Mirror != config.Mirror{}, NewSources: p.movesMirror(),
		Value: func(host inventory.Host, name string) any {
			v, isSet := set[name]
			for _, own := range []map[string]any{p.Extra, host.Vars} {
				if value, given := own[name]; given && (!isSet || v.Default) {
					return value
				}
			}
			if v.perHost {
				return v.Inherited[host.Name]
			}
			return v.Value
		},
	}
	if !strings.HasPrefix(p.Release.AnsibleFrom, "2.17.") {
		cluster.OldestPython = 8
	}
	if !p.Config.AllInOne {
		cluster.ControllerID = p.ControllerID
	}
	return cluster
}

func (p *planner) compareWithNodes() {
	live := &p.plan.Live
	live.NoCluster = !p.living
	etcdType, _ := literal(p.effective("etcd_deployment_type"))
	ids := sha256.New()
	for _, host := range p.Inventory.Hosts {
		facts := p.Observed.Machines[host.Name]
		if facts == nil {
			continue
		}
		_, _ = fmt.Fprintln(ids, host.Name, facts.MachineID())
		is := func(role inventory.Role) bool { return slices.Contains(host.Roles, role) }
		note := func(fault *string, holds bool, text string) {
			if holds {
				*fault = cmp.Or(*fault, host.Name+" "+text)
			}
		}
		kubelet := is(inventory.ControlPlane) || is(inventory.Worker)
		note(&live.Unprepared, facts.LacksPythonLink() || facts.Has(nodes.InstallerDefaults) != p.plan.Record.InstallerDefaults, "is not prepared")
		_, hasVolume := p.plan.Volumes[host.Name]
		note(&live.Unmounted, hasVolume && !facts.VolumeInPlace(), "has not mounted etcd's volume")
		note(&live.Unjoined, kubelet && !facts.Joined(), "is not in the cluster")
		kubelet = kubelet && facts.Joined()
		note(&live.Stopped, kubelet && !facts.Runs("kubelet"), "runs no kubelet")
		note(&live.Stopped, kubelet && p.plan.Runtime != "" && !facts.Runs(p.plan.Runtime), "runs no "+p.plan.Runtime)
		note(&live.Stopped, is(inventory.Etcd) && etcdType != "kubeadm" && !facts.RunsEtcd(), "runs no etcd")
		note(&live.Stopped, is(inventory.ControlPlane) && !facts.Has(nodes.APIServer), "has no API server")
	}
	live.Machines = fmt.Sprintf("%.16x", ids.Sum(nil))
}

// DesiredVariables returns those of kud's variables whose change calls for
// another run of kubespray. What a living cluster keeps cannot change, and the
// rest steers only the run itself.
func (p *Plan) DesiredVariables() map[string]any {
	defaults, desired := p.AnsibleVariables()
	for name, value := range defaults {
		desired["default "+name] = value
	}
	for _, name := range slices.Concat(keptVariables, []string{systemdCgroup, readyTries, "kube_log_level", "artifacts_dir", "credentials_dir"}) {
		delete(desired, name)
		delete(desired, "default "+name)
	}
	desired["container_manager"] = p.Runtime
	return desired
}

// Packages returns the OS packages that kubespray would install on any of the hosts, by system.
func (p *Plan) Packages() map[string][]string {
	if p.Wanted == nil {
		return nil
	}
	return p.Wanted.Packages()
}
