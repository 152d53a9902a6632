package strictyaml

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Flatten returns a copy with its aliases and merges written out, so that a change to one place changes no other.
func (r *Reader) Flatten(node *yaml.Node) *yaml.Node {
	node = Target(node)
	flat := &yaml.Node{Kind: node.Kind, Style: node.Style &^ yaml.FlowStyle, Tag: node.Tag, Value: node.Value, Line: node.Line}
	if node.Kind == yaml.MappingNode {
		for _, e := range r.Entries(node) {
			flat.Content = append(flat.Content, Scalar(e.Key, e.Line), r.Flatten(e.Value))
		}
		return flat
	}
	for _, item := range node.Content {
		flat.Content = append(flat.Content, r.Flatten(item))
	}
	return flat
}

// Scalar makes a node of text.
func Scalar(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
}

// IndexOf returns where a key's value stands in a mapping's content, or -1.
func IndexOf(mapping *yaml.Node, key string) int {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

// Child returns a key's value, or nil.
func Child(mapping *yaml.Node, key string) *yaml.Node {
	if i := IndexOf(mapping, key); i >= 0 {
		return Target(mapping.Content[i])
	}
	return nil
}

// SetChild adds or replaces a key's value.
func SetChild(mapping *yaml.Node, key string, value *yaml.Node) {
	if i := IndexOf(mapping, key); i >= 0 {
		mapping.Content[i-1], mapping.Content[i] = Scalar(key, value.Line), value
	} else {
		mapping.Content = append(mapping.Content, Scalar(key, value.Line), value)
	}
}

// Plain returns a flat tree as JSON would have it. text gives each text, and is told whether it stands under a key that hides picks.
func Plain(node *yaml.Node, secret bool, hides func(mapping []Entry, key string) bool, text func(node *yaml.Node, secret bool) string) any {
	switch {
	case node.Kind == yaml.MappingNode:
		mapping := map[string]any{}
		var entries []Entry
		for pair := range slices.Chunk(node.Content, 2) {
			entries = append(entries, Entry{Key: pair[0].Value, Value: pair[1]})
		}
		for _, e := range entries {
			mapping[e.Key] = Plain(e.Value, secret || hides(entries, e.Key), hides, text)
		}
		return mapping
	case node.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, Plain(item, secret, hides, text))
		}
		return list
	case IsNull(node):
		return nil
	case node.Tag == "!!bool":
		return Truths[strings.ToLower(node.Value)]
	case (node.Tag == "!!int" || node.Tag == "!!float") && ExactNumber.MatchString(node.Value) && text(node, secret) == node.Value:
		return json.Number(node.Value)
	default:
		return text(node, secret)
	}
}

// AsWritten is the text for Plain that changes nothing.
func AsWritten(node *yaml.Node, _ bool) string { return node.Value }

// ExactNumber matches the numbers that come out of Ansible as they went in.
var ExactNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?$`)
