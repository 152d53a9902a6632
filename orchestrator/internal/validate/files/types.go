package files

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/gates"
	"kud/orchestrator/internal/validate/files/rule"
)

// strictLists are joined or looped over, so text in their place is taken apart into characters.
var strictLists = slices.Concat(gates.Lists, []string{
	gates.KubeadmList, "authorization_modes", "kube_api_runtime_config", "kube_apiserver_enable_admission_plugins",
	"kube_apiserver_disable_admission_plugins", "searchdomains", "supplementary_addresses_in_ssl_keys", "upstream_dns_servers",
	"containerd_registries_mirrors", "docker_insecure_registries", "docker_registry_mirrors",
})

// chartValues are checked against the argument specification of kubespray's role for charts.
var chartValues = map[string]func(*rule.Host) bool{
	"custom_cni_chart_values": func(h *rule.Host) bool {
		return h.Plugin().Is("custom_cni") && h.Get("custom_cni_chart_release_name").Filled()
	},
	"kubelet_csr_approver_values": rule.When("kubelet_csr_approver_enabled"),
}

// takesOtherType reports a variable that kubespray documents with another type than its default has.
func takesOtherType(name string) bool {
	return strings.HasSuffix(name, "_extra_volumes") || name == "cilium_operator_custom_args"
}

var strictNumbers = []string{"kubelet_max_pods", "kube_network_node_prefix", "kube_network_node_prefix_ipv6", "calico_pool_blocksize",
	"calico_pool_blocksize_ipv6"}

// checkTypes compares each of the user's values with its default's type. It quotes none.
func checkTypes(h *rule.Host) {
	for _, name := range h.OwnNames() {
		usual, v := (hostvars.Layers{Defaults: h.Facts.Defaults}).Get(nil, name), h.Own(name)
		_, imposed := h.Imposed[name]
		if !v.Known() || !usual.Known() || (imposed && !slices.Contains(strictLists, name)) {
			continue
		}
		mismatch := func(g rule.Grade, hint string) {
			h.Report(g, name, fmt.Sprintf("%s is %s, and must be %s", name, v.Kind(), usual.Kind()), hint)
		}
		_, numeric := v.Number()
		switch wanted := usual.Kind(); {
		case wanted == hostvars.Number && strings.HasSuffix(name, "_port") && !v.Off() && !v.Is("0") && !rule.IsPort(v) && h.Reads(name):
			h.Report(rule.Broken, name, name+" is no port", rule.PortHint)
		case wanted == v.Kind() || !h.Reads(name):
		case slices.Contains(h.Facts.Booleans, name):
			mismatch(rule.Ignorable, booleanHint(name))
		case wanted == hostvars.Boolean && v.Kind() == hostvars.Text && isSpeltFalse(v):
			h.Report(rule.Doubtful, name, name+" is false as text, which a condition without `| bool` counts as true", booleanHint(name))
		case slices.Contains(strictNumbers, name) && !numeric:
			mismatch(rule.Broken, "Write a whole number.")
		case v.Raw == nil && usual.Filled() && (wanted == hostvars.Text || wanted == hostvars.Number):
			// A template writes nothing in its place, and fails nowhere.
			h.Report(rule.Doubtful, name, name+" has no value, which replaces kubespray's default", "Give it one, or remove its line.")
		case v.Off() || looksLikeLiteral(v) || takesOtherType(name):
		case wanted == hostvars.List && slices.Contains(strictLists, name):
			mismatch(rule.Broken, fmt.Sprintf(`Write its items in brackets. With -e, use JSON: -e '{"%s": ["…"]}'.`, name))
		case wanted == hostvars.Map && chartValues[name] != nil && chartValues[name](h):
			mismatch(rule.Asserted, "Write the chart's values as a map.")
		case wanted == hostvars.List || wanted == hostvars.Map || (usual.Filled() && (v.Kind() == hostvars.List || v.Kind() == hostvars.Map)):
			h.Report(rule.Doubtful, name, fmt.Sprintf("%s is %s, but kubespray's default is %s", name, v.Kind(), wanted),
				"Compare it with kubespray's sample inventory.")
		}
	}
}

func booleanHint(name string) string {
	return fmt.Sprintf(`Write true or false without quotes; in an INI file, True or False; with -e, JSON: -e '{"%s": false}'.`, name)
}

func isSpeltFalse(v rule.Value) bool {
	return slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(v.String()))
}

// looksLikeLiteral reports text that Ansible turns into a list or a map when a template passes it on.
func looksLikeLiteral(v rule.Value) bool {
	text, _ := v.Text()
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
}
