// Package strictyaml reads a YAML file that people write: within limits, with each value's line,
// and with every error at once, each with a hint. It fills in ${VAR}, and quotes no value.
package strictyaml

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
)

// CheckName names the findings.
const CheckName = "cluster-file"

// MaxFaults keeps the answer to a file of another kind short and quick.
const MaxFaults = 100

// Reader holds what is learnt while one file is read.
type Reader struct {
	Path string
	// Dir is where relative paths start.
	Dir string
	// Literal is set for a file that another program reads too, which would not fill in ${VAR}.
	Literal bool
	Found   finding.Findings
	// reported keeps a fault under an anchor from showing once for each alias.
	reported map[finding.Finding]bool
	// Lines holds the line of each key that has a good value, such as "hosts[2].port".
	Lines map[string]int
	// Written holds the secret keys' text before ${VAR} was filled in.
	Written map[string]string
	// Secrets must not be shown, unless the file also has them in the open, as a name or a path.
	Secrets, Open map[string]bool
	fields        map[reflect.Type][]Field
	// Relative and References become those of config.File.
	Relative   map[string]string
	References map[string]bool

	// Keys lists the format's keys, to tell a misplaced key from a misspelt one.
	Keys func() []string
	// Map reads a mapping with free keys into a map type of the format.
	Map func(node *yaml.Node, key string, want reflect.Type) any
	// Shorthand is a struct that may be written as its Name alone.
	Shorthand reflect.Type
}

// NewReader starts on the file at an absolute path.
func NewReader(path string) *Reader {
	return &Reader{
		Path: path, Dir: filepath.Dir(path), reported: map[finding.Finding]bool{}, Lines: map[string]int{}, Written: map[string]string{},
		Secrets: map[string]bool{}, Open: map[string]bool{}, fields: map[reflect.Type][]Field{},
		Relative: map[string]string{}, References: map[string]bool{},
	}
}

// ReadFile reads a regular file, and stops just past the limit.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no regular file, and later runs must read it again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Reject reports an error at a line.
func (r *Reader) Reject(line int, message, hint string) {
	problem := finding.Finding{Check: CheckName, Severity: finding.Error, Final: true, File: r.Path, Line: line, Message: message,
		Hint: hint}
	if !r.reported[problem] && !r.GaveUp() {
		r.reported[problem] = true
		r.Found = append(r.Found, problem)
	}
}

// GaveUp reports whether there are too many errors to go on.
func (r *Reader) GaveUp() bool { return len(r.Found) >= MaxFaults }

// RejectKey reports a key that was read well, but cannot be followed.
func (r *Reader) RejectKey(key, fault, hint string) {
	r.Reject(r.Lines[key], Label(key)+" "+fault, hint)
}

// RejectTogether reports two keys that exclude each other.
func (r *Reader) RejectTogether(first, second string) {
	if r.Lines[first] > 0 && r.Lines[second] > 0 {
		r.RejectKey(second, fmt.Sprintf("cannot be combined with %s in line %d", Label(first), r.Lines[first]), "Keep one of them.")
	}
}
