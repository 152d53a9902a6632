package strictyaml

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
	r := NewReader(path)
	if root := r.ParseAny(content); root != nil && len(r.Found) == 0 && r.WithinLimits(root, 1, &Size{}) {
		r.explain(Entry{Line: root.Line, Value: root}, "", reflect.TypeFor[T]())
	}
	for i, f := range r.Found {
		if slices.ContainsFunc([]string{"inventory", "kud init", "group_vars", "one cluster"},
			func(s string) bool { return strings.Contains(f.Hint, s) }) {
			r.Found[i].Hint = ""
		}
	}
	slices.SortStableFunc(r.Found, func(a, b finding.Finding) int { return a.Line - b.Line })
	return r.Found
}

func (r *Reader) explain(e Entry, key string, want reflect.Type) {
	switch node, kind := e.Value, want.Kind(); {
	case IsNull(node):
	case kind == reflect.Interface:
		if shape, ok := map[yaml.Kind]any{yaml.MappingNode: map[string]any{}, yaml.SequenceNode: []any{}}[node.Kind]; ok {
			r.explain(e, key, reflect.TypeOf(shape))
		}
	case kind == reflect.Slice && node.Kind != yaml.SequenceNode:
		r.Reject(e.Line, Label(key)+" must be a list", listHint)
	case kind == reflect.Slice:
		for i, item := range node.Content {
			r.explain(Entry{Line: item.Line, Value: Target(item)}, Indexed(key, i), want.Elem())
		}
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind != yaml.MappingNode:
		r.Reject(e.Line, Label(key)+" must be a map of keys", "Write each key on an indented line, with a space after its colon.")
	case kind == reflect.Map:
		for _, inner := range r.Entries(node) {
			r.explain(inner, Join(key, inner.Key), want.Elem())
		}
	case kind == reflect.Struct:
		r.explainKeys(node, key, want)
	case node.Kind != yaml.ScalarNode:
		r.Reject(e.Line, Label(key)+" must be a single value", singleHint)
	case node.Decode(reflect.New(want).Interface()) == nil:
	case want == reflect.TypeFor[time.Duration]():
		r.Reject(e.Line, Label(key)+" is no length of time", "Write a number with its unit, such as 90s or 10m.")
	case kind == reflect.Bool:
		r.Reject(e.Line, Label(key)+" is neither true nor false", "Write one of them.")
	case kind == reflect.Int:
		r.Reject(e.Line, Label(key)+" is no count", "Write a whole number.")
	default:
		r.Reject(e.Line, Label(key)+" is no text", "Put it in quotes.")
	}
}

func (r *Reader) explainKeys(node *yaml.Node, parent string, section reflect.Type) {
	var keys []string
	types := map[string]reflect.Type{}
	for _, member := range reflect.VisibleFields(section) {
		if key := member.Tag.Get("yaml"); key != "-" {
			keys, types[key] = append(keys, key), member.Type
		}
	}
	for _, e := range r.Entries(node) {
		if want, known := types[e.Key]; known {
			r.explain(e, Join(parent, e.Key), want)
			continue
		}
		hint := "The keys here are " + strings.Join(keys, ", ") + "."
		if nearest := finding.Nearest(e.Key, keys); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s?", nearest)
		}
		r.Reject(e.Line, fmt.Sprintf("%s is unknown in %s", DescribeKey(e.Key), Label(parent)), hint)
	}
}
