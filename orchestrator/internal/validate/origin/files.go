package origin

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/driver/ansible"
)

// variableFiles reads each file or folder once.
type variableFiles map[string]block

// of returns the variables of a group or a host, from the folder of that kind.
func (files variableFiles) of(dir, kind, name string) block {
	for _, extension := range ansible.VariableExtensions {
		path := filepath.Join(dir, kind, name+extension)
		if _, err := os.Stat(path); err == nil {
			return files.read(path)
		}
	}
	return nil
}

// read takes a folder's files in the order of their names, and the last one wins.
func (files variableFiles) read(path string) block {
	if vars, done := files[path]; done {
		return vars
	}
	vars := blockOf(path, parseYAML(readText(path)))
	files[path] = vars
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return vars
	}
	children, _ := os.ReadDir(path) // what cannot be read has no lines to give
	for _, child := range children {
		name := child.Name()
		if !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "~") &&
			slices.Contains(ansible.VariableExtensions, filepath.Ext(name)) {
			maps.Copy(vars, files.read(filepath.Join(path, name)))
		}
	}
	return vars
}

// parseYAML returns an empty node for what is no YAML.
func parseYAML(text []byte) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{}
	}
	return document.Content[0]
}

type entry struct{ key, value *yaml.Node }

// entries lists a map's members, those that it merges first, so that the last of a name wins.
func entries(node *yaml.Node, mergedInto ...*yaml.Node) []entry {
	if slices.Contains(mergedInto, node) {
		return nil // Ansible takes a map that merges itself
	}
	mergedInto = append(mergedInto, node)
	var merged, own []entry
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], resolved(node.Content[i+1])
		switch {
		case key.Value != "<<":
			own = append(own, entry{key, value})
		case value.Kind == yaml.SequenceNode:
			for _, part := range slices.Backward(value.Content) {
				merged = append(merged, entries(resolved(part), mergedInto...)...)
			}
		default:
			merged = append(merged, entries(value, mergedInto...)...)
		}
	}
	return append(merged, own...)
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func blockOf(file string, node *yaml.Node) block {
	vars := block{}
	for _, e := range entries(node) {
		found := spot{file: file, line: e.key.Line, text: e.value.Value}
		for i := 0; e.value.Kind == yaml.SequenceNode && i < len(e.value.Content); i++ {
			item := e.value.Content[i]
			found.items = append(found.items, spot{file: file, line: item.Line, text: resolved(item).Value})
		}
		vars[e.key.Value] = found
	}
	return vars
}
