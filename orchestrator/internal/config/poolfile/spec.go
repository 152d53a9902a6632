package poolfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/config/strictyaml"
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
	root, name := r.Flatten(p.template), p.Name+"-"+s.Name
	root.Line = s.Line
	for _, pair := range [][2]string{{"apiVersion", "kud/v1"}, {"kind", "Cluster"}} {
		if strictyaml.Child(root, pair[0]) == nil {
			strictyaml.SetChild(root, pair[0], strictyaml.Scalar(pair[1], s.Line))
		}
	}
	strictyaml.SetChild(root, "name", strictyaml.Scalar(name, s.Line))
	for i, value := range []*yaml.Node{&s.hosts.Hosts, &s.hosts.Inventory, &s.hosts.Terraform, &s.hosts.AllInOne, &s.hosts.Bastion} {
		if value.Kind != 0 {
			strictyaml.SetChild(root, []string{"hosts", "inventory", "terraform", "allInOne", "bastion"}[i], r.Flatten(value))
		}
	}
	tree := patcher{reader: r, top: &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{root}}}
	for _, c := range []Customization{p.Customization, s.Customization} {
		for i, o := range c.patches {
			if err := tree.apply(o); err != nil {
				r.Reject(c.lines[i], fmt.Sprintf("the patch %s %s does not apply: %v", o.Op, *o.Path, err),
					"A path starts at the top of the cluster's keys. To add under a key that the template lacks, add that key whole.")
				return Spec{}, r.Found
			}
		}
	}
	if root, _ = tree.take("", false); strictyaml.Child(root, "name") == nil || strictyaml.Child(root, "name").Value != name {
		r.Reject(s.Line, "a patch changes the cluster's name", "It is the pool's and the slot's: "+name+".")
		return Spec{}, r.Found
	}
	for _, key := range []string{"kubeconfig", "baseDir"} {
		if value := strictyaml.Child(root, key); value != nil {
			r.Reject(value.Line, "a pool's cluster cannot have "+key, "Remove it.")
		}
	}
	if r.WithinLimits(root, 1, &strictyaml.Size{}) {
		clusterfile.Complete(r.Reader, root, cfg)
	}
	if source := cfg.Terraform.Source; len(r.Found) == 0 &&
		(source == config.StandardInput || (source+cfg.Inventory == "" && len(cfg.File.Hosts) == 0 && !cfg.AllInOne)) {
		r.Reject(s.Line, "it names no hosts that can be read again", "Give it hosts, an inventory, or a file or folder of Terraform's.")
	}
	return Spec{root, r.Dir}, r.Found
}

// Shown returns it as a plan may show it: with ${VAR} as it is written, and without secrets.
func (s Spec) Shown() any {
	return strictyaml.Plain(s.root, false, strictyaml.HoldsSecret, func(node *yaml.Node, secret bool) string {
		if node.Tag == "!vault" || strings.Contains(node.Value, "PRIVATE KEY") ||
			(secret && strictyaml.Reference.FindString(node.Value) != node.Value) {
			return clusterfile.Mask
		}
		return redact.Text(node.Value)
	})
}

// undigested is part of the stored digests of pools, and so cannot follow redact's list: a change would rebuild their clusters.
var undigested = regexp.MustCompile(
	`(?i)(pass|password|passwd|passphrase|secret|token|credentials?|auth|(access|api|private|secret|encryption|license)_?key)s?$`)

func outsideDigest(_ []strictyaml.Entry, key string) bool { return undigested.MatchString(key) }

// Content returns what a cluster is built from. A password is no part of that.
func (s Spec) Content() any {
	return strictyaml.Plain(s.root, false, outsideDigest, func(node *yaml.Node, secret bool) string {
		return strictyaml.Reference.ReplaceAllStringFunc(node.Value, func(match string) string {
			if secret {
				return match
			}
			return match + os.Getenv(strings.Trim(match, "${}"))
		})
	})
}

// File returns it as a cluster.yaml for another folder, with these manifests in place of its own.
func (s Spec) File(manifests ...string) ([]byte, error) {
	root, list := newReader("").Flatten(s.root), &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	literally := strings.NewReplacer("${", "$${")
	for _, path := range manifests {
		list.Content = append(list.Content, strictyaml.Scalar(literally.Replace(path), 0))
	}
	strictyaml.SetChild(root, "manifests", list)
	strictyaml.SetChild(root, "baseDir", strictyaml.Scalar(literally.Replace(filepath.Clean(s.dir)), 0))
	return yaml.Marshal(root)
}
