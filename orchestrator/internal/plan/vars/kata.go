package vars

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/state"
)

// The chart that installs Kata, unless the user names another.
const (
	KataChart   = "oci://ghcr.io/kata-containers/kata-deploy-charts/kata-deploy"
	KataVersion = config.KataVersion
)

// The API of the admission policy.
const (
	policyGate  = "MutatingAdmissionPolicy"
	PolicyGroup = "admissionregistration.k8s.io/"
	// The minor versions in which the policy API became alpha, beta and stable.
	policyAlpha, policyBeta, policyStable = 32, 34, 36
)

// KataChoice is what a run does about Kata.
type KataChoice struct {
	// Source is nil when the run leaves Kata alone.
	Source *state.Kata
	// Class is the RuntimeClass that the admission policy gives to pods.
	Class string
	// PolicyAPI is set when the API server does or will serve MutatingAdmissionPolicy.
	PolicyAPI bool
}

// ChooseKata decides whether Kata is installed and from where, and sets what it needs of containerd and the API server.
func ChooseKata(in *input.Input, existing input.Existing, set *Set, runtime string, found *finding.Findings) KataChoice {
	kata := KataChoice{Class: cmp.Or(in.Config.Webhook.RuntimeClass, "kata-qemu")}
	off := whyKataIsOff(in, existing, set, runtime, found)
	if off == "" {
		kata.Source, kata.Class = kataSource(in, existing, kata.Class)
	}
	if in.IsExternal() {
		kata.PolicyAPI = in.External == nil || in.External.PolicyAPI
	} else {
		// What Kata needs stays once it is there: a later run must not take it away.
		installed := existing.Exists && (in.Record.Kata != nil || in.Observed.Has(input.KataImports))
		if runtime == config.Containerd && (off == "" || installed) {
			importKataConfiguration(set)
		}
		kata.PolicyAPI = choosePolicyAPI(in, existing, set, off == "")
	}

	if !in.Config.Webhook.Permanent {
		return kata
	}
	if off != "" {
		found.Refuse("kata-webhook", "the Kata webhook is asked for without Kata: "+off,
			"Pods would get a RuntimeClass that does not exist. Use containerd with Kata, or "+turnWebhookOff(in)+".")
	} else if !kata.PolicyAPI {
		found.Refuse("kata-webhook", "the Kata webhook is asked for, but "+NoPolicyAPI,
			"It needs Kubernetes 1.32 or later, installed with Kata on. Name the RuntimeClass in the pods, and "+turnWebhookOff(in)+".")
	}
	return kata
}

func turnWebhookOff(in *input.Input) string {
	return bySource(in, "kata.webhook.enabled", "leave out --kata-webhook", "unset ENABLE_KATA_WEBHOOK",
		"set kata.webhook.enabled to false")
}

// NoPolicyAPI is why the admission policy cannot be used.
const NoPolicyAPI = "the cluster's API server does not serve MutatingAdmissionPolicy"

func whyKataIsOff(in *input.Input, existing input.Existing, set *Set, runtime string, found *finding.Findings) string {
	asked := in.Config.Kata.Enabled
	bundled, _ := hostvars.Truth(set.Effective("kata_containers_enabled"))
	plugin, _ := hostvars.Literal(set.Effective("kube_network_plugin"))
	var obstacle string
	switch {
	case asked != nil && !*asked:
		return "it is turned off by " + bySource(in, "kata.enabled", "--kata=false", "KUD_KATA", "kata.enabled")
	case runtime != config.Containerd:
		obstacle = fmt.Sprintf("it needs containerd, and the runtime is %s", cmp.Or(runtime, "unknown"))
	case bundled:
		obstacle = "kata_containers_enabled has kubespray install its own, older Kata"
		if asked == nil {
			found.Add(finding.Warning, "kata", "kud leaves Kata alone: "+obstacle,
				"Remove that variable to get the current Kata, with its test.")
		}
	case asked != nil:
	case livesWithoutKata(in, existing):
		return "the cluster was installed without it (--kata adds it)"
	case in.Config.Vagrant && !existing.Exists && len(workersWithoutKVM(in)) > 0:
		obstacle = "there is no nested virtualization (/dev/kvm) on " + finding.List(workersWithoutKVM(in))
		found.Add(finding.Notice, "kata", "Kata is left out: "+obstacle,
			"Turn it on in the hypervisor, restart the nodes, and set KUD_KATA=true.")
	case len(in.Inventory.Hosts) > 0 && (plugin == "none" || len(in.Inventory.Names(inventory.Worker)) == 0):
		obstacle = "its pods need a worker and a pod network"
		found.Add(finding.Notice, "kata", "Kata is left out: "+obstacle, "Give --kata to install it all the same.")
	}
	if obstacle != "" && asked != nil {
		found.Refuse("kata", "Kata is asked for, but "+obstacle,
			"Change that, or "+bySource(in, "kata.enabled", "leave out --kata.", "unset KUD_KATA.", "remove kata.enabled."))
	}
	return obstacle
}

// workersWithoutKVM is empty until the nodes are looked at.
func workersWithoutKVM(in *input.Input) []string {
	return slices.DeleteFunc(in.Inventory.Names(inventory.Worker), func(name string) bool {
		return in.Observed == nil || in.Observed.Machines[name] == nil || in.Observed.Machines[name].Has("/dev/kvm")
	})
}

func livesWithoutKata(in *input.Input, existing input.Existing) bool {
	if !existing.Exists || in.Record.Kata != nil || in.Observed.Has(input.KataImports) {
		return false
	}
	if in.IsExternal() {
		return in.Record.Installed || in.Record.Kubeconfig != ""
	}
	// To installer.sh, naming containerd is asking for Kata.
	return in.Record.Installed || !in.Config.Installer || in.Config.Runtime == ""
}

func kataSource(in *input.Input, existing input.Existing, class string) (*state.Kata, string) {
	asked := in.Config.Kata
	kata := state.Kata{Chart: KataChart, Version: KataVersion, Shims: []string{"qemu"}}
	if existing.InstallerDefaults {
		kata.Shims = []string{"clh", "qemu"} // workloads written for KUD name either class
	}
	if existing.Exists && in.Record.Kata != nil {
		kata = *in.Record.Kata
	} else if existing.Exists && in.Observed.Has(input.KataImports) {
		kata.Chart, kata.Version = "", ""
	}
	if kata.Chart == "" && (asked.Chart != "" || asked.Version != "") {
		kata.Chart, kata.Version = KataChart, KataVersion
	}
	if asked.Chart != "" && asked.Chart != kata.Chart {
		kata.Chart, kata.PlainHTTP = asked.Chart, false
	}
	kata.Version = cmp.Or(asked.Version, kata.Version)
	if asked.PlainHTTP || in.Config.Sources["kata.plainHTTP"] != "" {
		kata.PlainHTTP = asked.PlainHTTP
	}
	kata.ValuesFile = cmp.Or(asked.ValuesFile, kata.ValuesFile)
	kata.Elsewhere = kata.Elsewhere && kata.ValuesFile == "" && !filepath.IsAbs(kata.Chart)
	if len(asked.Shims) > 0 {
		kata.Shims = asked.Shims
	}
	shim := strings.TrimPrefix(class, "kata-")
	if !slices.Contains(kata.Shims, shim) && in.Config.Webhook.RuntimeClass == "" {
		class = "kata-" + kata.Shims[0]
	} else if !slices.Contains(kata.Shims, shim) {
		kata.Shims = append(slices.Clone(kata.Shims), shim)
	}
	kata.Shims = slices.Compact(slices.Sorted(slices.Values(kata.Shims)))
	return &kata, class
}

// KataFolders are those that kata-deploy writes to: the first from containerd 2.2 on, and the second before.
const KataFolders = `"/etc/containerd/conf.d/*.toml", "/opt/kata/containerd/config.d/*.toml"`

func importKataConfiguration(set *Set) {
	v := Variable{
		Name: "containerd_extra_args", Value: "imports = [" + KataFolders + "]", Source: fromKud,
		Why: "kubespray rewrites containerd's configuration on every run, and would drop Kata's part",
	}
	if own := set.OwnByHost(v.Name); len(own) > 0 {
		// TOML allows one imports key, so a list of the user's is extended.
		v.Inherited = own
		v.Value = hostvars.Template(`{% set own = kud_own_containerd_extra_args[inventory_hostname] | default('', true) | string %}` +
			`{% if own is search('(?m)^ *imports *=') %}{{ own | regex_replace('(?m)^ *imports *= *.', 'imports = [` + KataFolders + `, ') }}` +
			`{% else %}imports = [` + KataFolders + "]\n{{ own }}{% endif %}")
	}
	set.Put(v)
}

// choosePolicyAPI turns the webhook's API on at creation: cluster.yml never
// rewrites the flags of a living API server.
func choosePolicyAPI(in *input.Input, existing input.Existing, set *Set, kata bool) (served bool) {
	minor := set.KubeMinor()
	gates := "kube_apiserver_feature_gates"
	if list, ok := hostvars.LiteralList(set.Effective(gates)); ok && len(list) == 0 {
		gates = "kube_feature_gates" // a list for the API server alone would replace these
	}
	ownGates, _ := hostvars.LiteralList(set.Effective(gates))
	switch {
	case minor >= policyStable:
		return true
	case turnsOff(in, policyGate):
		return false
	case existing.Exists && in.Observed != nil:
		served = in.Observed.Has(input.ServesPolicyAPI)
	case existing.Exists:
		served = in.Record.PolicyAPI
	default:
		served = kata && (minor == 0 || minor >= policyAlpha) && !slices.Contains(ownGates, policyGate+"=false")
	}
	if !served {
		return false
	}
	version := "v1beta1"
	if minor == 0 {
		version = "{{ 'v1alpha1' if kube_version is version('1.34', '<') else 'v1beta1' }}"
	} else if minor < policyBeta {
		version = "v1alpha1"
	}
	set.extendList("kube_apiserver_feature_gates", gates, policyGate+"=true")
	set.extendList("kube_api_runtime_config", "kube_api_runtime_config", PolicyGroup+version+"=true")
	return true
}

// extendList sets name to the user's list in base, with one more item. An extra
// variable replaces a list whole.
func (set *Set) extendList(name, base, item string) {
	v := Variable{Name: name, Source: fromKud, Why: "the Kata webhook is a MutatingAdmissionPolicy"}
	first, _ := set.Own(base)
	list, simple := hostvars.LiteralList(first)
	own := set.OwnByHost(base)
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
		v.Value = hostvars.Template(fmt.Sprintf("{{ (kud_own_%[1]s.hosts[inventory_hostname] | default([], true)) + "+
			"[kud_own_%[1]s.item] }}", name))
	}
	set.Put(v)
}
