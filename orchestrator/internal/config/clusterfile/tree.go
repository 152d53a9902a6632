package clusterfile

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// flatten returns a copy with its aliases and merges written out, so that a change to one place changes no other.
func (r *reader) flatten(node *yaml.Node) *yaml.Node {
	node = target(node)
	flat := &yaml.Node{Kind: node.Kind, Style: node.Style &^ yaml.FlowStyle, Tag: node.Tag, Value: node.Value, Line: node.Line}
	if node.Kind == yaml.MappingNode {
		for _, e := range r.entries(node) {
			flat.Content = append(flat.Content, scalar(e.key, e.line), r.flatten(e.value))
		}
		return flat
	}
	for _, item := range node.Content {
		flat.Content = append(flat.Content, r.flatten(item))
	}
	return flat
}

func scalar(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
}

// indexOf returns where a key's value stands in a mapping's content, or -1.
func indexOf(mapping *yaml.Node, key string) int {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	if i := indexOf(mapping, key); i >= 0 {
		return target(mapping.Content[i])
	}
	return nil
}

func setChild(mapping *yaml.Node, key string, value *yaml.Node) {
	if i := indexOf(mapping, key); i >= 0 {
		mapping.Content[i-1], mapping.Content[i] = scalar(key, value.Line), value
	} else {
		mapping.Content = append(mapping.Content, scalar(key, value.Line), value)
	}
}

// plain returns a flat tree as JSON would have it. text gives each text, and is told whether it stands under a key that hides picks.
func plain(node *yaml.Node, secret bool, hides func(mapping []entry, key string) bool, text func(node *yaml.Node, secret bool) string) any {
	switch {
	case node.Kind == yaml.MappingNode:
		mapping := map[string]any{}
		var entries []entry
		for pair := range slices.Chunk(node.Content, 2) {
			entries = append(entries, entry{key: pair[0].Value, value: pair[1]})
		}
		for _, e := range entries {
			mapping[e.key] = plain(e.value, secret || hides(entries, e.key), hides, text)
		}
		return mapping
	case node.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, plain(item, secret, hides, text))
		}
		return list
	case isNull(node):
		return nil
	case node.Tag == "!!bool":
		return truths[strings.ToLower(node.Value)]
	case (node.Tag == "!!int" || node.Tag == "!!float") && exactNumber.MatchString(node.Value) && text(node, secret) == node.Value:
		return json.Number(node.Value)
	default:
		return text(node, secret)
	}
}

func asWritten(node *yaml.Node, _ bool) string { return node.Value }
