// Package manifest reads files of Kubernetes objects.
package manifest

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/bom"
)

// MaxBytes is the size of the largest manifest.
const MaxBytes = 32 << 20

// Ref names an object. Its JSON form is stored in clusters.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// The kinds that other objects need first.
const (
	Namespace  = "Namespace"
	Definition = "CustomResourceDefinition"
)

// LastApplied is the annotation in which `kubectl apply` keeps what it was given.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Object is one object, and where it is written.
type Object struct {
	Ref
	Content map[string]any
	Place   string
}

// Read reads a file, or the YAML and JSON files of a folder in the order of their names.
func Read(name string) (objects []Object, err error) {
	for _, name := range Files(name) {
		more, err := ReadFile(name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("%s holds no object", name)
	}
	return objects, nil
}

// Files returns the file itself, or those of a folder that Read takes.
func Files(name string) []string {
	files := []string{name}
	if entries, err := os.ReadDir(name); err == nil {
		files = nil
		for _, entry := range entries {
			if IsFileName(entry.Name()) {
				files = append(files, filepath.Join(name, entry.Name()))
			}
		}
	}
	return files
}

// IsFileName reports whether a folder's file of this name counts as a manifest.
func IsFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) && !strings.HasPrefix(name, ".")
}

// ReadFile reads one file, which may hold no object.
func ReadFile(name string) ([]Object, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Parse(name, file)
}

var separator = regexp.MustCompile(`(?m)^---([ \t][^\r\n]*)?\r?$`)

// Parse reads documents as kubectl would, but refuses a key that is given twice.
func Parse(name string, from io.Reader) ([]Object, error) {
	return parse(name, from, yaml.UnmarshalStrict)
}

// ParseRendered lets such a key pass, as Helm has already.
func ParseRendered(name string, from io.Reader) ([]Object, error) {
	return parse(name, from, yaml.Unmarshal)
}

func parse(name string, from io.Reader, unmarshal func([]byte, any, ...yaml.JSONOpt) error) (objects []Object, err error) {
	content, err := bom.Read(from, MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, MaxBytes>>20)
	}
	start, line := 0, 1
	for _, next := range append(separator.FindAllIndex(content, -1), []int{len(content)}) {
		document := string(content[start:next[0]])
		var value any
		if unmarshal([]byte(document), &value, exactNumbers) != nil {
			// Again, behind blank lines, so that the message has the file's line.
			return nil, fmt.Errorf("%s: %w", name, unmarshal([]byte(strings.Repeat("\n", line-1)+document), &value))
		}
		more, err := objectsOf(value, fmt.Sprintf("%s:%d", name, line))
		if err != nil {
			return nil, err
		}
		objects, start, line = append(objects, more...), next[0], line+strings.Count(document, "\n")
	}
	return objects, nil
}

func exactNumbers(decoder *json.Decoder) *json.Decoder {
	decoder.UseNumber()
	return decoder
}

func objectsOf(value any, place string) (objects []Object, err error) {
	if value == nil {
		return nil, nil
	}
	content, _ := value.(map[string]any)
	metadata, _ := content["metadata"].(map[string]any)
	text := func(from map[string]any, key string) string {
		found, _ := from[key].(string)
		return found
	}
	ref := Ref{text(content, "apiVersion"), text(content, "kind"), text(metadata, "namespace"), text(metadata, "name")}
	if items, isList := content["items"].([]any); isList && strings.HasSuffix(ref.Kind, "List") {
		for _, item := range items {
			more, err := objectsOf(item, place)
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
		return objects, nil
	}
	if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
		return nil, fmt.Errorf("%s: an object needs apiVersion, kind and metadata.name, each as text", place)
	}
	return []Object{{ref, content, place}}, nil
}

// InOrder puts namespaces and definitions first, and keeps the rest as it is written.
func InOrder(objects []Object) []Object {
	rank := map[string]int{Namespace: -2, Definition: -1}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b Object) int { return rank[a.Kind] - rank[b.Kind] })
}

// Contents returns what the objects hold.
func Contents(objects []Object) (contents []any) {
	for _, object := range objects {
		contents = append(contents, object.Content)
	}
	return contents
}

// Refs returns the objects' names.
func Refs(objects []Object) (refs []Ref) {
	for _, object := range objects {
		refs = append(refs, object.Ref)
	}
	return refs
}

// Bare returns the content of an object that has only a name.
func Bare(ref Ref) map[string]any {
	return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name}}
}
