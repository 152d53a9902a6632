// Package pdf reads KUD's pdf.yml, the list of machines that Vagrant boots.
package pdf

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/bom"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/config/strictyaml"
	"kud/orchestrator/internal/finding"
)

const (
	pdfCheck = "pdf"
	pdfHint  = `Start each node with "- name: NAME", and give it ip, memory, cpus and roles.`
)

// pdfNode is an item of KUD's pdf.yml. Its numbers are read as text, to refuse what Vagrant would read otherwise.
type pdfNode struct {
	Name    string      `json:"name"`
	IP      string      `json:"ip"`
	Memory  string      `json:"memory"`
	CPUs    string      `json:"cpus"`
	Roles   []string    `json:"roles"`
	Volumes []pdfVolume `json:"volumes,omitempty"`
}

type pdfVolume struct {
	Name  string `json:"name"`
	Size  string `json:"size"`
	Mount string `json:"mount"`
}

// groupsOfPDFRoles has KUD's spellings, so that its group_vars apply. kud makes kubespray's groups their parents.
var groupsOfPDFRoles = map[string][]string{
	"kube-master": {"kube-master", "k8s-cluster"}, "kube_control_plane": {"kube-master", "k8s-cluster"},
	"control-plane": {"kube-master", "k8s-cluster"},
	"kube-node":     {"kube-node", "k8s-cluster"}, "kube_node": {"kube-node", "k8s-cluster"}, "worker": {"kube-node", "k8s-cluster"},
	"etcd": {"etcd"},
}

var (
	// No Ansible inventory is a list.
	startOfList = regexp.MustCompile(`^(\s*(#.*|---.*|%YAML.*)[\r\n])*\s*(-\s|\[\s*\{)`)
	machineName = regexp.MustCompile(`^[a-z]([a-z0-9.-]{0,61}[a-z0-9])?$`)
	positive    = regexp.MustCompile(`^[1-9]\d{0,7}$`)
	// With its prefix, the name is an ext4 label of at most 16 bytes.
	volumeName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,11}$`)
	mountPoint = regexp.MustCompile(`^(/\w[\w.-]*)+/?$`)
)

type reader struct{ *strictyaml.Reader }

// Load returns the hosts of a file in the format of KUD's pdf.yml. Any other
// inventory gives neither hosts nor findings, and is Ansible's to read.
func Load(path string) ([]config.Host, finding.Findings) {
	content, err := strictyaml.ReadFile(path)
	text, _ := bom.Decode(content)
	if name := strings.ToLower(filepath.Base(path)); err != nil || (name != "pdf.yml" && name != "pdf.yaml" && !startOfList.Match(text)) {
		return nil, nil
	}
	r := &reader{clusterfile.NewReader(path)}
	r.Literal = true
	var nodes []pdfNode
	switch root := r.ParseAny(content); {
	case len(r.Found) > 0:
	case root == nil || root.Kind != yaml.SequenceNode || len(root.Content) == 0:
		r.Reject(1, "the file is no list of nodes", pdfHint)
	case r.WithinLimits(root, 1, &strictyaml.Size{}):
		r.List(root, "node", nil, reflect.ValueOf(&nodes).Elem())
	}
	hosts, seen := make([]config.Host, len(nodes)), map[string]int{}
	for i, node := range nodes {
		hosts[i] = r.pdfHost(strictyaml.Indexed("node", i), node, seen)
	}
	found := r.Found
	if len(found) == 0 {
		found = r.pdfWarnings(nodes, hosts)
	}
	for i := range found {
		found[i].Check = pdfCheck
		if strings.Contains(found[i].Hint, "inventory") || strings.Contains(found[i].Hint, "kud init") {
			found[i].Hint = pdfHint // that advice is for cluster.yaml
		}
	}
	slices.SortStableFunc(found, func(a, b finding.Finding) int { return a.Line - b.Line })
	return hosts, found
}

func (r *reader) pdfHost(key string, node pdfNode, seen map[string]int) config.Host {
	// Vagrant's YAML reader takes some words for booleans.
	_, isTruth := strictyaml.Truths[node.Name]
	r.require(key+".name", machineName.MatchString(node.Name) && !isTruth && clusterfile.IsFreeName(node.Name),
		"is no name for a node", "Start with a letter, use lower-case letters, digits and hyphens, and no group's name.")
	address, _ := netip.ParseAddr(node.IP)
	r.require(key+".ip", address.Is4() && address.IsGlobalUnicast(), "is no IPv4 address for a node",
		"Write one such as 192.168.61.11, with no prefix length.")
	r.require(key+".memory", positive.MatchString(node.Memory), "is no number of MiB", "Write a whole number with no unit, such as 4096.")
	r.require(key+".cpus", positive.MatchString(node.CPUs), "is no number of CPUs", "Write a whole number, such as 2.")
	r.require(key+".roles", len(node.Roles) > 0, "is empty", "Give kube-master, etcd or kube-node.")
	r.requireUnique(key+".name", node.Name, seen)
	r.requireUnique(key+".ip", node.IP, seen)

	onNode := map[string]int{}
	for i, volume := range node.Volumes {
		item := strictyaml.Indexed(key+".volumes", i)
		r.require(item+".name", volumeName.MatchString(volume.Name), "is no name for a volume",
			"Use up to 12 lower-case letters, digits and hyphens, such as sdb.")
		r.require(item+".size", positive.MatchString(volume.Size), "is no number of GiB", "Write a whole number with no unit, such as 50.")
		r.require(item+".mount", mountPoint.MatchString(volume.Mount), "is no folder to mount a volume at",
			"Write an absolute path without spaces, such as /var/lib/containerd.")
		r.requireUnique(item+".name", volume.Name, onNode)
		r.requireUnique(item+".mount", strings.TrimSuffix(volume.Mount, "/"), onNode)
	}

	// Without ip, kubespray would take the address of Vagrant's own interface, which VirtualBox gives to every node.
	ip := config.Variable{Value: node.IP, Shown: node.IP, Key: "ip", File: r.Path, Line: r.Lines[key+".ip"]}
	return config.Host{
		Name: node.Name, Groups: r.pdfGroups(key+".roles", node.Roles), Vars: map[string]config.Variable{"ansible_host": ip, "ip": ip},
		File: r.Path, Line: r.Lines[key],
	}
}

func (r *reader) pdfGroups(key string, roles []string) (groups []string) {
	for i, role := range roles {
		if known := groupsOfPDFRoles[strings.ToLower(role)]; known != nil {
			groups = append(groups, known...)
		} else if nearest := finding.Nearest(role, []string{"kube-master", "kube-node", "etcd", "kube_control_plane"}); nearest != "" {
			r.RejectKey(strictyaml.Indexed(key, i), "has an unknown role", fmt.Sprintf("Did you mean %s?", nearest))
		} else {
			r.require(strictyaml.Indexed(key, i), clusterfile.IsFreeName(role),
				"holds one of kud's own groups, or no group's name", "Give kube-master, etcd, kube-node, or a name of letters, digits and hyphens for a group of your own.")
			groups = append(groups, role)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}

// pdfWarnings are about nodes that Vagrant would boot in vain.
func (r *reader) pdfWarnings(nodes []pdfNode, hosts []config.Host) (found finding.Findings) {
	network := netip.PrefixFrom(netip.MustParseAddr(nodes[0].IP), 24).Masked()
	for i, node := range nodes {
		warn := func(key, message, hint string) {
			found = append(found, finding.Finding{Severity: finding.Warning, File: r.Path,
				Line: r.Lines[strictyaml.Join(strictyaml.Indexed("node", i), key)], Message: node.Name + " " + message, Hint: hint})
		}
		if address := netip.MustParseAddr(node.IP); !network.Contains(address) {
			warn("ip", fmt.Sprintf("is outside %s, so Vagrant puts it on another network than %s", network, nodes[0].Name),
				"Keep all nodes in one /24.")
		} else if last := address.As4()[3]; last <= 1 || last == 255 {
			warn("ip", "has an address that Vagrant's network keeps for itself", "End it in 2 to 254.")
		}
		if !slices.Contains(hosts[i].Groups, "k8s-cluster") && !slices.Contains(hosts[i].Groups, "etcd") {
			warn("roles", "is no member of the cluster", "Give it kube-master, etcd or kube-node.")
		}
	}
	return found
}

// require is silent about a key that is missing or unreadable: that has been reported.
func (r *reader) require(key string, holds bool, fault, hint string) {
	if r.Lines[key] > 0 && !holds {
		r.RejectKey(key, fault, hint)
	}
}

func (r *reader) requireUnique(key, value string, seen map[string]int) {
	if first := seen[value]; first > 0 {
		r.require(key, false, fmt.Sprintf("is the same as in line %d", first), "Give each its own.")
	} else {
		seen[value] = r.Lines[key]
	}
}
