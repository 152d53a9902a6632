package clusterfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
)

// Explain says, in the words of cluster.yaml's errors, why the YAML library could not decode a file into a T.
// The findings lack a hint where cluster.yaml's would mislead.
func Explain[T any](path string, content []byte) finding.Findings {
	r := newReader(path)
	if root := r.parseAny(content); root != nil && len(r.found) == 0 && r.withinLimits(root, 1, &size{}) {
		r.explain(entry{line: root.Line, value: root}, "", reflect.TypeFor[T]())
	}
	for i, f := range r.found {
		if slices.ContainsFunc([]string{"inventory", "kud init", "group_vars", "one cluster"}, func(s string) bool { return strings.Contains(f.Hint, s) }) {
			r.found[i].Hint = ""
		}
	}
	slices.SortStableFunc(r.found, func(a, b finding.Finding) int { return a.Line - b.Line })
	return r.found
}

func (r *reader) explain(e entry, key string, want reflect.Type) {
	switch node, kind := e.value, want.Kind(); {
	case isNull(node):
	case kind == reflect.Interface:
		if shape, ok := map[yaml.Kind]any{yaml.MappingNode: map[string]any{}, yaml.SequenceNode: []any{}}[node.Kind]; ok {
			r.explain(e, key, reflect.TypeOf(shape))
		}
	case kind == reflect.Slice && node.Kind != yaml.SequenceNode:
		r.refuse(e.line, label(key)+" must be a list", listHint)
	case kind == reflect.Slice:
		for i, item := range node.Content {
			r.explain(entry{line: item.Line, value: target(item)}, indexed(key, i), want.Elem())
		}
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind != yaml.MappingNode:
		r.refuse(e.line, label(key)+" must be a map of keys", "Write each key on an indented line, with a space after its colon.")
	case kind == reflect.Map:
		for _, inner := range r.entries(node) {
			r.explain(inner, join(key, inner.key), want.Elem())
		}
	case kind == reflect.Struct:
		r.explainKeys(node, key, want)
	case node.Kind != yaml.ScalarNode:
		r.refuse(e.line, label(key)+" must be a single value", singleHint)
	case node.Decode(reflect.New(want).Interface()) == nil:
	case want == reflect.TypeFor[time.Duration]():
		r.refuse(e.line, label(key)+" is no length of time", "Write a number with its unit, such as 90s or 10m.")
	case kind == reflect.Bool:
		r.refuse(e.line, label(key)+" is neither true nor false", "Write one of them.")
	case kind == reflect.Int:
		r.refuse(e.line, label(key)+" is no count", "Write a whole number.")
	default:
		r.refuse(e.line, label(key)+" is no text", "Put it in quotes.")
	}
}

func (r *reader) explainKeys(node *yaml.Node, parent string, section reflect.Type) {
	var keys []string
	types := map[string]reflect.Type{}
	for _, member := range reflect.VisibleFields(section) {
		if key := member.Tag.Get("yaml"); key != "-" {
			keys, types[key] = append(keys, key), member.Type
		}
	}
	for _, e := range r.entries(node) {
		if want, known := types[e.key]; known {
			r.explain(e, join(parent, e.key), want)
			continue
		}
		hint := "The keys here are " + strings.Join(keys, ", ") + "."
		if nearest := finding.Nearest(e.key, keys); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s?", nearest)
		}
		r.refuse(e.line, fmt.Sprintf("%s is unknown in %s", describeKey(e.key), label(parent)), hint)
	}
}
