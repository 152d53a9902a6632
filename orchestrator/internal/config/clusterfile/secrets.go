package clusterfile

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/redact"
)

// reference matches ${VAR}, the escape $${, and a ${ that is neither.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w*})?`)

// expand fills in ${VAR}. It works on the parsed value, so that no variable can add YAML.
func (r *reader) expand(node *yaml.Node, hidden bool) (text string, ok bool) {
	if ok = true; r.literal {
		return node.Value, true
	}
	return reference.ReplaceAllStringFunc(node.Value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name := strings.Trim(match, "${}")
		value, set := os.LookupEnv(name)
		r.references[name] = r.references[name] || hidden
		switch {
		case name == "":
			r.refuse(node.Line, "a ${ is not followed by a variable's name and }", "Write ${NAME}, which takes no default, or $${ for the two signs themselves.")
		case !set:
			r.refuse(node.Line, fmt.Sprintf("the environment variable %s is not set", name), fmt.Sprintf("Export it, or write $${%s} to keep the text.", name))
		case !utf8.ValidString(value):
			r.refuse(node.Line, fmt.Sprintf("the environment variable %s is no UTF-8 text", name), "Encode it, for example in base64.")
		case hidden:
			r.hide(value)
			return value
		default:
			r.open[value] = true
			return value
		}
		ok = false
		return ""
	}), ok
}

func hasReference(text string) bool {
	return slices.ContainsFunc(reference.FindAllString(text, -1), func(match string) bool { return match != "$${" })
}

// hide notes a secret, and each of its lines: logs are masked line by line.
func (r *reader) hide(value string) {
	for _, part := range append(strings.Split(value, "\n"), value) {
		if part = strings.TrimSpace(part); part != "" {
			r.secrets[part] = true
		}
	}
}

// holdsSecret reports whether a key of a mapping is named like a secret.
func holdsSecret(mapping []entry, key string) bool {
	return redact.IsSecretName(redact.NameOf(key, func(key string) string {
		if i := slices.IndexFunc(mapping, func(e entry) bool { return e.key == key }); i >= 0 {
			return mapping[i].value.Value
		}
		return ""
	}))
}

// openVariables say where a host is or what a cluster is built with. A plan and
// the record show them, so ${VAR} is no secret there.
var openVariables = []string{
	"ansible_host", "ansible_ssh_host", "ansible_port", "ansible_user", "ip", "ip6", "access_ip", "access_ip6",
	"container_manager", "etcd_deployment_type", "kubelet_cgroup_driver", "kube_version",
	"cluster_name", "dns_domain", "kube_network_plugin", "kube_pods_subnet", "kube_service_addresses",
}
