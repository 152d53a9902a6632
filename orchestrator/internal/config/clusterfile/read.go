// Package clusterfile reads and writes cluster.yaml.
package clusterfile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
	"kud/orchestrator/internal/finding"
)

// Name is what the file is called, unless the user says otherwise.
const Name = "cluster.yaml"

// Load completes cfg from the file at an absolute path. A setting that has a
// source already keeps its value.
func Load(path string, cfg *config.Config) finding.Findings {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, Name)
	}
	content, err := strictyaml.ReadFile(path)
	if err != nil {
		cfg.File = config.File{Path: path, Broken: true}
		return finding.Findings{{
			Check: strictyaml.CheckName, Severity: finding.Error, Final: true, File: path,
			Message: fmt.Sprintf("cannot read it: %v", err), Hint: "Give the path of a cluster.yaml with -f. `kud init` writes one.",
		}}
	}
	return Parse(path, content, cfg)
}

// Parse is Load for content that is at hand.
func Parse(path string, content []byte, cfg *config.Config) finding.Findings {
	r := NewReader(path)
	return Complete(r, r.Parse(content), cfg)
}

// reader adds the meaning of cluster.yaml's keys.
type reader struct{ *strictyaml.Reader }

// NewReader returns a reader that knows cluster.yaml's types and keys, also for a file that holds parts of one.
func NewReader(path string) *strictyaml.Reader {
	r := &reader{strictyaml.NewReader(path)}
	r.Keys, r.Shorthand = Keys, reflect.TypeFor[addon]()
	r.Map = func(node *yaml.Node, key string, want reflect.Type) any {
		switch want {
		case reflect.TypeFor[gates]():
			return r.gates(node, key)
		case reflect.TypeFor[labels]():
			return r.labels(node, key)
		default:
			return r.variables(node, key)
		}
	}
	return r.Reader
}

// Complete fills cfg from a cluster's document, which is nil if it could not be parsed.
func Complete(file *strictyaml.Reader, root *yaml.Node, cfg *config.Config) finding.Findings {
	r := &reader{file}
	cfg.File = config.File{Path: r.Path, Lines: map[string]int{}, Relative: r.Relative, References: r.References}
	if kind := strictyaml.Child(root, "kind"); kind != nil && kind.Value == "ClusterPool" {
		r.Reject(kind.Line, "this file describes a pool, not a cluster", "Give it to `kud pool plan` or `kud pool apply`.")
	} else if root != nil {
		var doc document
		if base := strictyaml.Child(root, "baseDir"); base != nil {
			text, _ := r.Text(strictyaml.Entry{Line: base.Line, Value: base}, "baseDir", false)
			r.Dir = r.Resolve(text)
			cfg.File.BaseDir = r.Dir
		}
		whole := reflect.New(format()).Elem()
		r.Section(root, "", whole)
		assign(reflect.ValueOf(&doc).Elem(), whole)
		r.applySettings(whole, &doc, cfg)
		r.applyHosts(&doc, valueAt(whole, "allInOne.enabled").Bool(), cfg)
		r.applyCloud(doc.Cloud, cfg)
		cfg.Gates, cfg.Volumes = r.listGates(doc.Kubernetes), r.listVolumes(doc.Etcd.Volume)
		if registries := r.listRegistries(doc.Registries); r.Lines["registries"] > 0 {
			cfg.Registries, cfg.File.Lines["registries"] = registries, r.Lines["registries"]
		}
		cfg.File.Variables = r.kubesprayVariables(&doc)
	}
	maps.DeleteFunc(r.Secrets, func(value string, _ bool) bool { return r.Open[value] })
	// The longest first, so that masking one leaves no rest of another.
	cfg.File.Secrets = slices.SortedFunc(maps.Keys(r.Secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	cfg.File.Broken = len(r.Found) > 0
	slices.SortStableFunc(r.Found, func(a, b finding.Finding) int { return a.Line - b.Line })
	if r.GaveUp() {
		r.Found = append(r.Found, finding.Finding{
			Check: strictyaml.CheckName, Severity: finding.Error, Final: true, File: r.Path,
			Message: fmt.Sprintf("kud stops after %d errors", strictyaml.MaxFaults), Hint: "Correct these to see any others.",
		})
	}
	return r.Found
}
