package clusterfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/redact"
)

// Spec is a slot's cluster: the template with the slot's hosts, and all patches.
type Spec struct {
	root *yaml.Node
	dir  string
}

// Spec puts a slot's cluster together, and completes cfg from it. Findings have their lines in the pool's file.
func (p *Pool) Spec(s Slot, cfg *config.Config) (Spec, finding.Findings) {
	r := newReader(p.Path)
	root, name := r.flatten(p.template), p.Name+"-"+s.Name
	root.Line = s.Line
	for _, pair := range [][2]string{{"apiVersion", "kud/v1"}, {"kind", "Cluster"}} {
		if child(root, pair[0]) == nil {
			setChild(root, pair[0], scalar(pair[1], s.Line))
		}
	}
	setChild(root, "name", scalar(name, s.Line))
	for i, value := range []*yaml.Node{&s.hosts.Hosts, &s.hosts.Inventory, &s.hosts.Terraform, &s.hosts.AllInOne, &s.hosts.Bastion} {
		if value.Kind != 0 {
			setChild(root, []string{"hosts", "inventory", "terraform", "allInOne", "bastion"}[i], r.flatten(value))
		}
	}
	tree := patcher{reader: r, top: &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{root}}}
	for _, c := range []Customization{p.Customization, s.Customization} {
		for i, o := range c.patches {
			if err := tree.apply(o); err != nil {
				r.refuse(c.lines[i], fmt.Sprintf("the patch %s %s does not apply: %v", o.Op, *o.Path, err),
					"A path starts at the top of the cluster's keys. To add under a key that the template lacks, add that key whole.")
				return Spec{}, r.found
			}
		}
	}
	if root, _ = tree.take("", false); child(root, "name") == nil || child(root, "name").Value != name {
		r.refuse(s.Line, "a patch changes the cluster's name", "It is the pool's and the slot's: "+name+".")
		return Spec{}, r.found
	}
	for _, key := range []string{"kubeconfig", "baseDir"} {
		if value := child(root, key); value != nil {
			r.refuse(value.Line, "a pool's cluster cannot have "+key, "Remove it.")
		}
	}
	if r.withinLimits(root, 1, &size{}) {
		r.complete(root, cfg)
	}
	if source := cfg.Terraform.Source; len(r.found) == 0 && (source == config.StandardInput || (source+cfg.Inventory == "" && len(cfg.File.Hosts) == 0 && !cfg.AllInOne)) {
		r.refuse(s.Line, "it names no hosts that can be read again", "Give it hosts, an inventory, or a file or folder of Terraform's.")
	}
	return Spec{root, r.dir}, r.found
}

// Shown returns it as a plan may show it: with ${VAR} as it is written, and without secrets.
func (s Spec) Shown() any {
	return plain(s.root, false, holdsSecret, func(node *yaml.Node, secret bool) string {
		if node.Tag == "!vault" || strings.Contains(node.Value, "PRIVATE KEY") || (secret && reference.FindString(node.Value) != node.Value) {
			return mask
		}
		return redact.Text(node.Value)
	})
}

// undigested is part of the stored digests of pools, and so cannot follow redact's list: a change would rebuild their clusters.
var undigested = regexp.MustCompile(
	`(?i)(pass|password|passwd|passphrase|secret|token|credentials?|auth|(access|api|private|secret|encryption|license)_?key)s?$`)

func outsideDigest(_ []entry, key string) bool { return undigested.MatchString(key) }

// Content returns what a cluster is built from. A password is no part of that.
func (s Spec) Content() any {
	return plain(s.root, false, outsideDigest, func(node *yaml.Node, secret bool) string {
		return reference.ReplaceAllStringFunc(node.Value, func(match string) string {
			if secret {
				return match
			}
			return match + os.Getenv(strings.Trim(match, "${}"))
		})
	})
}

// File returns it as a cluster.yaml for another folder, with these manifests in place of its own.
func (s Spec) File(manifests ...string) ([]byte, error) {
	root, list := newReader("").flatten(s.root), &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	literally := strings.NewReplacer("${", "$${")
	for _, path := range manifests {
		list.Content = append(list.Content, scalar(literally.Replace(path), 0))
	}
	setChild(root, "manifests", list)
	setChild(root, "baseDir", scalar(literally.Replace(filepath.Clean(s.dir)), 0))
	return yaml.Marshal(root)
}
