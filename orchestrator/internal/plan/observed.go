package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// The features that playbooks/files/observe.sh reports.
const (
	joined            = "joined"
	policyAPI         = "policy-api"
	externalCloud     = "external-cloud"
	restoring         = "restoring"
	kataImports       = "kata-imports"
	installerDefaults = "installer-defaults"
)

// Observed is what the nodes showed. Its zero value is a set of bare nodes.
type Observed struct {
	// Authority is the cluster's CA certificate in base64, which tells one cluster from another.
	Authority string
	// Machines holds the facts of each host that answered.
	Machines map[string]*nodes.Facts
	// Silent holds a finding for the hosts that did not. What they have is unknown, not absent.
	Silent finding.Findings
	Roster
	// APIVersions holds the version of each API server.
	APIVersions []string
	// Reports holds all that each host said, by name.
	Reports map[string]component.Report
	// settings are kubespray variables, as the first node to report each had them.
	settings map[string]string
	features []string
	// endpoint is the address and port at which new nodes look for the cluster.
	endpoint string
	// running maps a container runtime to the hosts that run it.
	running map[string][]string
}

// Add takes one host's output of observe.sh, which a login banner may be mixed
// into. The control plane must come first: it alone says whether a cluster lives.
func (o *Observed) Add(host inventory.Host, lines []string) {
	if o.settings == nil {
		o.settings, o.running, o.Reports = map[string]string{}, map[string][]string{}, map[string]component.Report{}
	}
	said := component.Report{}
	o.Reports[host.Name] = said
	speaksForCluster := slices.Contains(host.Roles, inventory.ControlPlane) || o.has(joined)
	var roster Roster
	for _, line := range lines {
		report, ours := strings.CutPrefix(strings.TrimSpace(line), "kud:")
		name, value, _ := strings.Cut(report, "=")
		if ours {
			said[name] = append(said[name], value)
		}
		switch {
		case !ours, roster.add(name, value), strings.Contains(name, "/"):
		case name == "running":
			o.running[value] = append(o.running[value], host.Name)
		case !speaksForCluster:
		case name == "authority":
			o.Authority = cmp.Or(o.Authority, value)
		case name == "api-version":
			o.APIVersions, o.settings[kubeVersion] = append(o.APIVersions, value), cmp.Or(o.settings[kubeVersion], value)
		case name == "api-endpoint":
			o.endpoint = cmp.Or(o.endpoint, value)
		case name == "feature":
			if !o.has(value) {
				o.features = append(o.features, value)
			}
		case o.settings[name] == "":
			o.settings[name] = value
		}
	}
	o.complete(roster)
}

// Suffices reports whether a command can do without the hosts that are silent. A backup is wanted most when one is.
func (o *Observed) Suffices(goal Goal) bool {
	return (goal == Backup || goal == Renew) && o.has(joined)
}

func (o *Observed) has(feature string) bool {
	return o != nil && slices.Contains(o.features, feature)
}

// keptVariables cannot change under a living cluster by running cluster.yml again.
var keptVariables = []string{
	"container_manager", "etcd_deployment_type", "kubelet_cgroup_driver", "kube_version",
	"cluster_name", "dns_domain", "kube_network_plugin", "kube_pods_subnet", "kube_service_addresses",
}

// recallCluster trusts the nodes over the record: they may have been rebuilt,
// or built from another machine.
func (p *planner) recallCluster() {
	p.living = p.Record.Installed
	if p.Observed != nil {
		p.living = p.Observed.has(joined)
	}
	if !p.living {
		p.plan.Record.InstallerDefaults = p.Config.Installer
		if p.Goal != Apply && p.Goal != Reset && p.Observed != nil && len(p.Observed.Silent) == 0 {
			p.found.Refuse("installed", "these nodes hold no cluster to "+map[Goal]string{Test: "test", Adopt: "adopt", Backup: "back up", Renew: "renew"}[p.Goal],
				"Install one with `kud apply`.")
		}
		return
	}
	p.kept = map[string]string{}
	maps.Copy(p.kept, p.Record.BuiltWith)
	p.plan.Record.InstallerDefaults = p.Record.InstallerDefaults || p.Observed.has(installerDefaults)
	if p.Observed != nil {
		maps.Copy(p.kept, p.Observed.settings)
	}
	// A first install that broke is only resumed. A cluster that kud did not begin is complete once it has a pod network.
	networked := slices.ContainsFunc(p.Inventory.Names(inventory.ControlPlane), func(host string) bool { return p.networked(host) })
	p.plan.Change.established = p.Record.Installed || p.Goal == Adopt || (p.Record.Kubespray == "" && networked)
}

func (p *planner) remember() {
	record := state.Record{
		Inventory:         p.Config.Inventory,
		File:              p.Config.File.Path,
		Installed:         p.plan.Change.established,
		InstallerDefaults: p.plan.Record.InstallerDefaults,
		Kubespray:         p.Release.Tag,
		BuiltWith:         map[string]string{},
		Proxied:           p.proxied(),
		PolicyAPI:         p.policyAPI,
		AddonsDir:         p.Config.AddonsDir,
		TestImage:         p.Config.Tests.Image,
	}
	if p.effective("kube_network_plugin") == nil && p.Release.Known() && !p.plan.Change.established {
		record.BuiltWith["kube_network_plugin"] = "calico" // kubespray's default
	}
	for _, host := range p.Inventory.Hosts {
		record.Addresses = append(record.Addresses, host.Address)
	}
	for _, name := range keptVariables {
		if value, ok := literal(p.effective(name)); ok {
			record.BuiltWith[name] = value
		}
	}
	record.EarlierInventories = p.Config.EarlierInventories
	if record.Name, record.Overruled = p.Config.Name, p.overruled(); p.living {
		record.Name = cmp.Or(p.Record.Name, record.Name)
	}
	p.plan.Record = record
	p.rememberMembers()
	p.rememberVersions()
	p.rememberTerraform()
	p.rememberMirror()
	p.rememberKata()
	p.rememberAddons()
}

func (p *planner) rememberKata() {
	record := &p.plan.Record
	record.Kata = p.plan.Kata
	if record.Kata == nil && p.living {
		record.Kata = p.Record.Kata // leaving Kata alone does not remove it
	}
	if kata := record.Kata; kata != nil && redact.URL(kata.Chart) != kata.Chart {
		// The URL holds a secret. Later runs take the chart from the release.
		record.Kata = &state.Kata{Shims: kata.Shims, ValuesFile: kata.ValuesFile}
	}
}
