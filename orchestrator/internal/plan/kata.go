package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// The chart that installs Kata, unless the user names another.
const (
	KataChart   = "oci://ghcr.io/kata-containers/kata-deploy-charts/kata-deploy"
	KataVersion = config.KataVersion
)

const (
	policyGate  = "MutatingAdmissionPolicy"
	policyGroup = "admissionregistration.k8s.io/"
	// The minor versions in which the policy API became alpha, beta and stable.
	policyAlpha, policyBeta, policyStable = 32, 34, 36
)

func (p *planner) chooseKata() {
	p.plan.WebhookClass = cmp.Or(p.Config.Webhook.RuntimeClass, "kata-qemu")
	off := p.whyKataIsOff()
	if off == "" {
		p.plan.Kata = p.kataSource()
	}
	if !p.isForeign() {
		// What Kata needs stays once it is there: a later run must not take it away.
		installed := p.living && (p.Record.Kata != nil || p.Observed.has(kataImports))
		if p.plan.Runtime == config.Containerd && (off == "" || installed) {
			p.importKataConfiguration()
		}
		p.choosePolicyAPI(off == "")
	}

	if !p.Config.Webhook.Permanent {
		return
	}
	if off != "" {
		p.found.Refuse("kata-webhook", "the Kata webhook is asked for without Kata: "+off,
			"Pods would get a RuntimeClass that does not exist. Use containerd with Kata, or "+p.turnWebhookOff()+".")
	} else if !p.policyAPI {
		p.found.Refuse("kata-webhook", "the Kata webhook is asked for, but "+noPolicyAPI,
			"It needs Kubernetes 1.32 or later, installed with Kata on. Name the RuntimeClass in the pods, and "+p.turnWebhookOff()+".")
	}
}

func (p *planner) turnWebhookOff() string {
	return p.bySource("kata.webhook.enabled", "leave out --kata-webhook", "unset ENABLE_KATA_WEBHOOK", "set kata.webhook.enabled to false")
}

const noPolicyAPI = "the cluster's API server does not serve MutatingAdmissionPolicy"

func (p *planner) whyKataIsOff() string {
	asked := p.Config.Kata.Enabled
	bundled, _ := truth(p.effective("kata_containers_enabled"))
	plugin, _ := literal(p.effective("kube_network_plugin"))
	var obstacle string
	switch {
	case asked != nil && !*asked:
		return "it is turned off by " + p.bySource("kata.enabled", "--kata=false", "KUD_KATA", "kata.enabled")
	case p.plan.Runtime != config.Containerd:
		obstacle = fmt.Sprintf("it needs containerd, and the runtime is %s", cmp.Or(p.plan.Runtime, "unknown"))
	case bundled:
		obstacle = "kata_containers_enabled has kubespray install its own, older Kata"
		if asked == nil {
			p.found.Add(finding.Warning, "kata", "kud leaves Kata alone: "+obstacle, "Remove that variable to get the current Kata, with its test.")
		}
	case asked != nil:
	case p.livesWithoutKata():
		return "the cluster was installed without it (--kata adds it)"
	case p.Config.Vagrant && !p.living && len(p.workersWithoutKVM()) > 0:
		obstacle = "there is no nested virtualization (/dev/kvm) on " + finding.List(p.workersWithoutKVM())
		p.found.Add(finding.Notice, "kata", "Kata is left out: "+obstacle, "Turn it on in the hypervisor, restart the nodes, and set KUD_KATA=true.")
	case len(p.Inventory.Hosts) > 0 && (plugin == "none" || len(p.Inventory.Names(inventory.Worker)) == 0):
		obstacle = "its pods need a worker and a pod network"
		p.found.Add(finding.Notice, "kata", "Kata is left out: "+obstacle, "Give --kata to install it all the same.")
	}
	if obstacle != "" && asked != nil {
		p.found.Refuse("kata", "Kata is asked for, but "+obstacle, "Change that, or "+p.bySource("kata.enabled", "leave out --kata.", "unset KUD_KATA.", "remove kata.enabled."))
	}
	return obstacle
}

// workersWithoutKVM is empty until the nodes are looked at.
func (p *planner) workersWithoutKVM() []string {
	return slices.DeleteFunc(p.Inventory.Names(inventory.Worker), func(name string) bool {
		return p.Observed == nil || p.Observed.Machines[name] == nil || p.Observed.Machines[name].Has("/dev/kvm")
	})
}

func (p *planner) livesWithoutKata() bool {
	if !p.living || p.Record.Kata != nil || p.Observed.has(kataImports) {
		return false
	}
	if p.isForeign() {
		return p.Record.Installed || p.Record.Kubeconfig != ""
	}
	// To installer.sh, naming containerd is asking for Kata.
	return p.Record.Installed || !p.Config.Installer || p.Config.Runtime == ""
}

func (p *planner) kataSource() *state.Kata {
	asked := p.Config.Kata
	kata := state.Kata{Chart: KataChart, Version: KataVersion, Shims: []string{"qemu"}}
	if p.plan.Record.InstallerDefaults {
		kata.Shims = []string{"clh", "qemu"} // workloads written for KUD name either class
	}
	if p.living && p.Record.Kata != nil {
		kata = *p.Record.Kata
	} else if p.living && p.Observed.has(kataImports) {
		kata.Chart, kata.Version = "", ""
	}
	if kata.Chart == "" && (asked.Chart != "" || asked.Version != "") {
		kata.Chart, kata.Version = KataChart, KataVersion
	}
	if asked.Chart != "" && asked.Chart != kata.Chart {
		kata.Chart, kata.PlainHTTP = asked.Chart, false
	}
	kata.Version = cmp.Or(asked.Version, kata.Version)
	if asked.PlainHTTP || p.Config.Sources["kata.plainHTTP"] != "" {
		kata.PlainHTTP = asked.PlainHTTP
	}
	kata.ValuesFile = cmp.Or(asked.ValuesFile, kata.ValuesFile)
	kata.Elsewhere = kata.Elsewhere && kata.ValuesFile == "" && !filepath.IsAbs(kata.Chart)
	if len(asked.Shims) > 0 {
		kata.Shims = asked.Shims
	}
	shim := strings.TrimPrefix(p.plan.WebhookClass, "kata-")
	if !slices.Contains(kata.Shims, shim) && p.Config.Webhook.RuntimeClass == "" {
		p.plan.WebhookClass = "kata-" + kata.Shims[0]
	} else if !slices.Contains(kata.Shims, shim) {
		kata.Shims = append(slices.Clone(kata.Shims), shim)
	}
	kata.Shims = slices.Compact(slices.Sorted(slices.Values(kata.Shims)))
	return &kata
}

// kata-deploy writes to the first folder from containerd 2.2 on, and to the second before.
const kataFolders = `"/etc/containerd/conf.d/*.toml", "/opt/kata/containerd/config.d/*.toml"`

func (p *planner) importKataConfiguration() {
	v := Variable{
		Name: "containerd_extra_args", Value: "imports = [" + kataFolders + "]", Source: fromKud,
		Why: "kubespray rewrites containerd's configuration on every run, and would drop Kata's part",
	}
	if own := p.ownByHost(v.Name); len(own) > 0 {
		// TOML allows one imports key, so a list of the user's is extended.
		v.Inherited = own
		v.Value = template(`{% set own = kud_own_containerd_extra_args[inventory_hostname] | default('', true) | string %}` +
			`{% if own is search('(?m)^ *imports *=') %}{{ own | regex_replace('(?m)^ *imports *= *.', 'imports = [` + kataFolders + `, ') }}` +
			`{% else %}imports = [` + kataFolders + "]\n{{ own }}{% endif %}")
	}
	p.set(v)
}

// choosePolicyAPI turns the webhook's API on at birth: cluster.yml never
// rewrites the flags of a living API server.
func (p *planner) choosePolicyAPI(kata bool) {
	minor := p.kubeMinor()
	gates := "kube_apiserver_feature_gates"
	if list, ok := literalList(p.effective(gates)); ok && len(list) == 0 {
		gates = "kube_feature_gates" // a list for the API server alone would replace these
	}
	ownGates, _ := literalList(p.effective(gates))
	switch {
	case minor >= policyStable:
		p.policyAPI = true
		return
	case p.turnsOff(policyGate):
		return
	case p.living && p.Observed != nil:
		p.policyAPI = p.Observed.has(policyAPI)
	case p.living:
		p.policyAPI = p.Record.PolicyAPI
	default:
		p.policyAPI = kata && (minor == 0 || minor >= policyAlpha) && !slices.Contains(ownGates, policyGate+"=false")
	}
	if !p.policyAPI {
		return
	}
	version := "v1beta1"
	if minor == 0 {
		version = "{{ 'v1alpha1' if kube_version is version('1.34', '<') else 'v1beta1' }}"
	} else if minor < policyBeta {
		version = "v1alpha1"
	}
	p.extendList("kube_apiserver_feature_gates", gates, policyGate+"=true")
	p.extendList("kube_api_runtime_config", "kube_api_runtime_config", policyGroup+version+"=true")
}

// extendList sets name to the user's list in base, with one more item. An extra
// variable replaces a list whole.
func (p *planner) extendList(name, base, item string) {
	v := Variable{Name: name, Source: fromKud, Why: "the Kata webhook is a MutatingAdmissionPolicy"}
	first, _ := p.own(base)
	list, simple := literalList(first)
	own := p.ownByHost(base)
	for _, value := range own {
		simple = simple && reflect.DeepEqual(value, first)
	}
	if simple {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
		v.Value = list
	} else {
		v.Inherited = map[string]any{"hosts": own, "item": item}
		v.Value = template(fmt.Sprintf("{{ (kud_own_%[1]s.hosts[inventory_hostname] | default([], true)) + [kud_own_%[1]s.item] }}", name))
	}
	p.set(v)
}
