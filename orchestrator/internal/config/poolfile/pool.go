// Package poolfile reads pool.yaml, and puts each slot's cluster together from its template and patches.
package poolfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/config/strictyaml"
	"kud/orchestrator/internal/finding"
)

// Name is what a pool's file is called, unless the user says otherwise.
const Name = "pool.yaml"

const maxSlots = 10_000

// Pool is a file of the kind ClusterPool.
type Pool struct {
	Path, Name string
	// MaxConcurrent and the lifetimes are zero where there is no limit.
	Size, MaxConcurrent   int
	Lifetime, MaxLifetime time.Duration
	Customization         Customization
	Slots                 []Slot

	template *yaml.Node
}

// Slot is the place of one cluster in a pool.
type Slot struct {
	Name          string
	Line          int
	Customization Customization

	hosts slot
}

// Customization is what a pool changes for all its clusters, or a slot for its own.
type Customization struct {
	Manifests       []Located
	ManifestPatches []ManifestPatch

	patches []operation
	lines   []int
}

// Located is a text, with its line.
type Located struct {
	Text string
	Line int
}

// ManifestPatch is for the files whose names match a glob.
type ManifestPatch struct {
	Glob Located
	// Operations holds each as a patch of its own in JSON, with its line.
	Operations []Located
}

// Load reads the file at an absolute path. With findings, it has at most a name.
func Load(path string) (*Pool, finding.Findings) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, Name)
	}
	r, pool := newReader(path), &Pool{Path: path}
	content, err := strictyaml.ReadFile(path)
	if err != nil {
		r.Reject(0, fmt.Sprintf("cannot read it: %v", err), "Give the path of a pool's file with -f.")
		return pool, r.Found
	}
	root := r.Parse(content)
	if kind := strictyaml.Child(root, "kind"); kind != nil && kind.Value == "Cluster" {
		r.Reject(kind.Line, "this file describes a cluster, not a pool",
			"Give it to `kud apply`, or make it the template of a ClusterPool.")
	} else if root != nil {
		var doc poolDocument
		r.Section(root, "", reflect.ValueOf(&doc).Elem())
		if strictyaml.Child(root, "name") == nil || doc.Name != "" {
			pool.Name = cmp.Or(doc.Name, config.DefaultName(path))
		}
		r.fillPool(&doc, pool)
	}
	slices.SortStableFunc(r.Found, func(a, b finding.Finding) int { return a.Line - b.Line })
	return pool, r.Found
}

func (r *reader) fillPool(doc *poolDocument, pool *Pool) {
	if !config.SafeName(pool.Name) && pool.Name != "" {
		r.RejectKey("name", "is no safe folder name", "Use letters, digits, dots and hyphens.")
		pool.Name = ""
	}
	pool.Size, pool.Lifetime, pool.MaxLifetime = len(doc.Slots), doc.ClaimLifetime.Default, doc.ClaimLifetime.Maximum
	if doc.Size != nil {
		pool.Size = int(*doc.Size)
	}
	if doc.MaxConcurrent != nil {
		if pool.MaxConcurrent = int(*doc.MaxConcurrent); pool.MaxConcurrent == 0 && r.Lines["maxConcurrent"] > 0 {
			r.RejectKey("maxConcurrent", "is 0, so nothing would be built", "Give 1 or more, or leave it out.")
		}
	}
	switch {
	case len(doc.Slots) > maxSlots:
		r.RejectKey("slots", fmt.Sprintf("lists more than %d", maxSlots), "Split the pool.")
		return
	case pool.Size > len(doc.Slots) && len(r.Found) == 0:
		r.RejectKey("size", fmt.Sprintf("is %d, and there are %d slots", pool.Size, len(doc.Slots)),
			"A slot holds one cluster: add slots, or lower it.")
	}
	if pool.MaxLifetime > 0 && pool.Lifetime > pool.MaxLifetime {
		r.RejectKey("claimLifetime.default", "is longer than the maximum", "Change one of them.")
	}
	pool.template, pool.Customization = r.template(&doc.Template), r.customization(doc.Customization, "customization")
	lines := map[string]int{}
	for i, s := range doc.Slots {
		key := strictyaml.Indexed("slots", i)
		// Some file systems do not tell upper from lower case.
		switch first := lines[strings.ToLower(s.Name)]; {
		case s.Name == "":
		case !config.SafeName(s.Name) || !config.SafeName(cmp.Or(pool.Name, "pool")+"-"+s.Name):
			r.RejectKey(key+".name", "is no safe folder name", "Use letters, digits, dots and hyphens: up to 62, with the pool's name.")
		case first > 0:
			r.RejectKey(key+".name", fmt.Sprintf("is %s twice, first in line %d", s.Name, first), "Give each slot its own.")
		}
		lines[strings.ToLower(s.Name)] = r.Lines[key]
		pool.Slots = append(pool.Slots,
			Slot{Name: s.Name, Line: r.Lines[key], Customization: r.customization(s.Customization, key+".customization"), hosts: s})
	}
}

func (r *reader) template(node *yaml.Node) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		if node.Kind != 0 && !strictyaml.IsNull(node) {
			r.RejectKey("template", "must be a map of keys", "Write what a cluster.yaml has, without its hosts.")
		}
		return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	}
	for _, key := range []string{"hosts", "inventory", "terraform", "allInOne"} {
		if i := strictyaml.IndexOf(node, key); i >= 0 {
			r.Reject(node.Content[i-1].Line, "the template has "+key+", which would put every slot on the same hosts", "Move it to a slot.")
		}
	}
	return node
}

func (r *reader) customization(from customization, parent string) (c Customization) {
	for i, path := range from.Manifests {
		c.Manifests = append(c.Manifests, Located{string(path), r.Lines[strictyaml.Indexed(parent+".manifests", i)]})
	}
	for i, o := range from.Patches {
		c.patches, c.lines = append(c.patches, o), append(c.lines, r.checkOperation(o, strictyaml.Indexed(parent+".patches", i)))
	}
	for i, written := range from.ManifestPatches {
		key := strictyaml.Indexed(parent+".manifestPatches", i)
		patch := ManifestPatch{Glob: Located{written.Glob, r.Lines[key+".glob"]}}
		if _, err := filepath.Match(written.Glob, ""); err != nil {
			r.RejectKey(key+".glob", "is no pattern", "Use *, ? and closed [ ], as in a shell.")
		}
		for j, o := range written.Patch {
			line := r.checkOperation(o, strictyaml.Indexed(key+".patch", j))
			operation := map[string]any{"op": o.Op, "path": o.Path, "from": o.From}
			if o.Value.Kind != 0 {
				operation["value"] = strictyaml.Plain(&o.Value, false, strictyaml.HoldsSecret, strictyaml.AsWritten)
			}
			content, _ := json.Marshal([]any{operation}) // it holds nothing else than JSON does
			patch.Operations = append(patch.Operations, Located{string(content), line})
		}
		c.ManifestPatches = append(c.ManifestPatches, patch)
	}
	return c
}

// checkOperation returns its line.
func (r *reader) checkOperation(o operation, key string) int {
	for name, operations := range map[string][]string{"value": {"add", "replace", "test"}, "from": {"move", "copy"}} {
		if slices.Contains(operations, o.Op) && r.Lines[key+"."+name] == 0 {
			r.Reject(r.Lines[key], fmt.Sprintf("%s: %s needs the key %s", strictyaml.Label(key), o.Op, name), "Add it.")
		}
	}
	return r.Lines[key]
}

type reader struct{ *strictyaml.Reader }

func newReader(path string) *reader { return &reader{clusterfile.NewReader(path)} }
