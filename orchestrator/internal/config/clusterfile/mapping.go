package clusterfile

import (
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries returns a mapping's own keys, and then those that << adds to them.
func (r *reader) entries(mapping *yaml.Node) []entry {
	var own, merged []entry
	lines := map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value, line := target(mapping.Content[i]), target(mapping.Content[i+1]), mapping.Content[i].Line
		switch first := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.refuse(line, "a list or a map stands where a key should", "Put a value that starts with {{ in quotes.")
			continue
		case mapping.Style&yaml.FlowStyle != 0 && isNull(value) && value.Value == "":
			// In {a: x,y}, YAML ends the value at the comma and takes y for a key.
			r.refuse(line, "a key between { } has no value", "Quote a value that holds a comma, and put a space after each colon.")
		case first > 0:
			r.refuse(line, fmt.Sprintf("%s is given twice, first in line %d", describeKey(key.Value), first), "Keep one of them.")
			continue
		case key.Tag == "!!merge":
			merged = r.merge(value, line)
		default:
			own = append(own, entry{key.Value, line, value})
		}
		lines[key.Value] = line
	}
	for _, e := range merged {
		if lines[e.key] == 0 {
			own, lines[e.key] = append(own, e), e.line
		}
	}
	return own
}

func (r *reader) merge(value *yaml.Node, line int) []entry {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	var merged []entry
	for _, source := range sources {
		if source = target(source); source.Kind == yaml.MappingNode {
			merged = append(merged, r.entries(source)...)
		} else {
			r.refuse(line, "<< merges only maps", "Write <<: *ANCHOR, with the anchor on a map.")
		}
	}
	return merged
}

var plainKey = regexp.MustCompile(`^[\w.-]{1,64}$`)

// describeKey quotes a key, unless it looks like one that has run into its value.
func describeKey(key string) string {
	if plainKey.MatchString(key) {
		return fmt.Sprintf("the key %q", key)
	}
	return "a key with spaces or signs"
}
