// Package clusterfile reads and writes cluster.yaml, and reads KUD's pdf.yml.
package clusterfile

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// Name is what the file is called, unless the user says otherwise.
const Name = "cluster.yaml"

const checkName = "cluster-file"

// maxFaults keeps the answer to a file of another kind short and quick.
const maxFaults = 100

// reader holds what is learnt while one file is read.
type reader struct {
	path string
	// dir is where relative paths start.
	dir string
	// literal is set for a file that another program reads too, which would not fill in ${VAR}.
	literal bool
	found   finding.Findings
	// reported keeps a fault under an anchor from showing once for each alias.
	reported map[finding.Finding]bool
	// lines holds the line of each key that has a good value, such as "hosts[2].port".
	lines map[string]int
	// written holds the secret keys' text before ${VAR} was filled in.
	written map[string]string
	// secrets must not be shown, unless the file also has them in the open, as a name or a path.
	secrets, open map[string]bool
	fields        map[reflect.Type][]field
	// relative and references become those of config.File.
	relative   map[string]string
	references map[string]bool
}

// Load completes cfg from the file at an absolute path. A setting that has a
// source already keeps its value.
func Load(path string, cfg *config.Config) finding.Findings {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, Name)
	}
	content, err := readFile(path)
	if err != nil {
		cfg.File = config.File{Path: path, Broken: true}
		return finding.Findings{{
			Check: checkName, Severity: finding.Error, Final: true, File: path,
			Message: fmt.Sprintf("cannot read it: %v", err), Hint: "Give the path of a cluster.yaml with -f. `kud init` writes one.",
		}}
	}
	return Parse(path, content, cfg)
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no regular file, and later runs must read it again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// Parse is Load for content that is at hand.
func Parse(path string, content []byte, cfg *config.Config) finding.Findings {
	r := newReader(path)
	return r.complete(r.parse(content), cfg)
}

func newReader(path string) *reader {
	return &reader{
		path: path, dir: filepath.Dir(path), reported: map[finding.Finding]bool{}, lines: map[string]int{}, written: map[string]string{},
		secrets: map[string]bool{}, open: map[string]bool{}, fields: map[reflect.Type][]field{},
		relative: map[string]string{}, references: map[string]bool{},
	}
}

// complete fills cfg from a cluster's document, which is nil if it could not be parsed.
func (r *reader) complete(root *yaml.Node, cfg *config.Config) finding.Findings {
	cfg.File = config.File{Path: r.path, Lines: map[string]int{}, Relative: r.relative, References: r.references}
	if kind := child(root, "kind"); kind != nil && kind.Value == poolKind {
		r.refuse(kind.Line, "this file describes a pool, not a cluster", "Give it to `kud pool plan` or `kud pool apply`.")
	} else if root != nil {
		var doc document
		if base := child(root, "baseDir"); base != nil {
			text, _ := r.text(entry{line: base.Line, value: base}, "baseDir", false)
			r.dir = r.resolve(text)
			cfg.File.BaseDir = r.dir
		}
		whole := reflect.New(format()).Elem()
		r.section(root, "", whole)
		assign(reflect.ValueOf(&doc).Elem(), whole)
		r.applySettings(whole, &doc, cfg)
		r.applyHosts(&doc, valueAt(whole, "allInOne.enabled").Bool(), cfg)
		r.applyCloud(doc.Cloud, cfg)
		cfg.Gates, cfg.Volumes = r.listGates(doc.Kubernetes), r.listVolumes(doc.Etcd.Volume)
		cfg.File.Variables = r.kubesprayVariables(&doc)
	}
	maps.DeleteFunc(r.secrets, func(value string, _ bool) bool { return r.open[value] })
	// The longest first, so that masking one leaves no rest of another.
	cfg.File.Secrets = slices.SortedFunc(maps.Keys(r.secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	cfg.File.Broken = len(r.found) > 0
	slices.SortStableFunc(r.found, func(a, b finding.Finding) int { return a.Line - b.Line })
	if r.gaveUp() {
		r.found = append(r.found, finding.Finding{
			Check: checkName, Severity: finding.Error, Final: true, File: r.path,
			Message: fmt.Sprintf("kud stops after %d faults", maxFaults), Hint: "Correct these to see any others.",
		})
	}
	return r.found
}

func (r *reader) refuse(line int, message, hint string) {
	problem := finding.Finding{Check: checkName, Severity: finding.Error, Final: true, File: r.path, Line: line, Message: message, Hint: hint}
	if !r.reported[problem] && !r.gaveUp() {
		r.reported[problem] = true
		r.found = append(r.found, problem)
	}
}

func (r *reader) gaveUp() bool { return len(r.found) >= maxFaults }

// refuseKey reports a key that was read well, but cannot be followed.
func (r *reader) refuseKey(key, fault, hint string) {
	r.refuse(r.lines[key], label(key)+" "+fault, hint)
}
