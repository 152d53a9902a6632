package clusterfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/redact"
)

// Mask is shown in place of a secret.
const Mask = "***"

// variables reads values that kud passes on without knowing their types.
func (r *reader) variables(node *yaml.Node, parent string) variables {
	vars, entries := variables{}, r.Entries(node)
	for _, e := range entries {
		// A chart's values take any key. The addon's own check is for a playbook's.
		if !ansible.IsVariableName(e.Key) && !strings.HasSuffix(parent, ".values") {
			r.Reject(e.Line,
				fmt.Sprintf("%s in %s is no name of an Ansible variable", strictyaml.DescribeKey(e.Key), strictyaml.Label(parent)),
				"Write NAME: VALUE, with letters, digits and underscores in the name.")
			continue
		}
		value, shown := r.free(e.Value, place{variable: e.Key, secret: strictyaml.HoldsSecret(entries, e.Key)})
		vars[e.Key] = config.Variable{Value: value, Shown: shown, Key: strictyaml.Label(parent), Line: e.Line}
	}
	return vars
}

// place is where a value stands: in which variable, and whether under a name like "password".
type place struct {
	variable string
	secret   bool
}

// free returns a value as Ansible is given it, and as a plan may show it.
func (r *reader) free(node *yaml.Node, at place) (value, shown any) {
	if node.Kind != yaml.ScalarNode && node.Tag != "!!seq" && node.Tag != "!!map" {
		r.Reject(node.Line, at.variable+" has a YAML tag on a list or a map", "Put !unsafe or !vault on each text.")
	}
	switch node.Kind {
	case yaml.SequenceNode:
		values, shown := make([]any, len(node.Content)), make([]any, len(node.Content))
		for i, item := range node.Content {
			values[i], shown[i] = r.free(strictyaml.Target(item), at)
		}
		return values, shown
	case yaml.MappingNode:
		values, shown, entries := ansible.OrderedMap{}, map[string]any{}, r.Entries(node)
		for _, e := range entries {
			if strictyaml.HasReference(e.Key) {
				r.Reject(e.Line, at.variable+" has ${ in a key", "${VAR} works only in values.")
			}
			var value any
			value, shown[e.Key] = r.free(e.Value, place{at.variable, at.secret || strictyaml.HoldsSecret(entries, e.Key)})
			values = append(values, ansible.Pair{Key: e.Key, Value: value})
		}
		return values, shown
	default:
		return r.freeScalar(node, at)
	}
}

func (r *reader) freeScalar(node *yaml.Node, at place) (value, shown any) {
	_, isTruth := strictyaml.Truths[strings.ToLower(node.Value)]
	switch tag := node.Tag; {
	case tag == "!!null":
	case tag == "!!bool":
		value = strictyaml.Truths[strings.ToLower(node.Value)]
	case tag == "!!int", tag == "!!float":
		if !strictyaml.ExactNumber.MatchString(node.Value) || (tag == "!!float" && len(node.Value) > 16) {
			r.Reject(node.Line, at.variable+" holds a number that YAML would change, as it makes 1.3 of 1.30 and 420 of 0644",
				"Put it in quotes to keep it as it is written, or write a plain decimal number.")
			return nil, nil
		}
		if at.secret {
			r.Hide(node.Value)
			return json.Number(node.Value), Mask
		}
		value = json.Number(node.Value)
	case isTruth && node.Style == 0:
		r.Reject(node.Line, at.variable+" holds yes, no, on or off, which some YAML readers take for text and others for a boolean",
			"Write true or false, or put the word in quotes.")
	case tag == "!vault":
		return map[string]any{"__ansible_vault": node.Value}, Mask
	case slices.Contains([]string{"!!str", "!!timestamp", "!!merge", "!unsafe"}, tag):
		return r.freeText(node, at)
	default:
		r.Reject(node.Line, at.variable+" has an unknown YAML tag", "Quote a value that starts with !. The tags are !vault and !unsafe.")
	}
	return value, value
}

func (r *reader) freeText(node *yaml.Node, at place) (value, shown any) {
	open, filled := slices.Contains(openVariables, at.variable), strictyaml.HasReference(node.Value)
	text, _ := r.Expand(node, !open)
	template := node.Tag != "!unsafe" && ansible.IsTemplate(strictyaml.Reference.ReplaceAllString(node.Value, "$$"))
	if template && filled {
		r.Reject(node.Line, at.variable+" mixes ${VAR} with a template, and Ansible would render both",
			"Give ${VAR} a variable of its own, and name that in the template. If it is no template, put !unsafe before it.")
	}
	if open {
		text = strings.TrimSpace(text)
	}
	if value = ansible.Text(text); template {
		value = text
	}
	switch {
	case open:
		return value, text
	case at.secret && !template && text != "" &&
		strictyaml.Reference.FindString(node.Value) != node.Value, strings.Contains(node.Value, "PRIVATE KEY"):
		r.Hide(text)
		return value, Mask
	default:
		within, _ := redact.Within(node.Value)
		for _, secret := range within {
			r.Hide(secret)
		}
		return value, redact.Text(node.Value)
	}
}

// openVariables say where a host is or what a cluster is built with. A plan and
// the record show them, so ${VAR} is no secret there.
var openVariables = []string{
	"ansible_host", "ansible_ssh_host", "ansible_port", "ansible_user", "ip", "ip6", "access_ip", "access_ip6",
	"container_manager", "etcd_deployment_type", "kubelet_cgroup_driver", "kube_version",
	"cluster_name", "dns_domain", "kube_network_plugin", "kube_pods_subnet", "kube_service_addresses",
}
