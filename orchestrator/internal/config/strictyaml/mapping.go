package strictyaml

import (
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// Entry is a key of a mapping, with its value.
type Entry struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// Entries returns a mapping's own keys, and then those that << adds to them.
func (r *Reader) Entries(mapping *yaml.Node) []Entry {
	var own, merged []Entry
	lines := map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value, line := Target(mapping.Content[i]), Target(mapping.Content[i+1]), mapping.Content[i].Line
		switch first := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.Reject(line, "a list or a map is used as a key", "Put a value that starts with {{ in quotes.")
			continue
		case mapping.Style&yaml.FlowStyle != 0 && IsNull(value) && value.Value == "":
			// In {a: x,y}, YAML ends the value at the comma and takes y for a key.
			r.Reject(line, "a key between { } has no value", "Quote a value that holds a comma, and put a space after each colon.")
		case first > 0:
			r.Reject(line, fmt.Sprintf("%s is given twice, first in line %d", DescribeKey(key.Value), first), "Keep one of them.")
			continue
		case key.Tag == "!!merge":
			merged = r.merge(value, line)
		default:
			own = append(own, Entry{key.Value, line, value})
		}
		lines[key.Value] = line
	}
	for _, e := range merged {
		if lines[e.Key] == 0 {
			own, lines[e.Key] = append(own, e), e.Line
		}
	}
	return own
}

func (r *Reader) merge(value *yaml.Node, line int) []Entry {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	var merged []Entry
	for _, source := range sources {
		if source = Target(source); source.Kind == yaml.MappingNode {
			merged = append(merged, r.Entries(source)...)
		} else {
			r.Reject(line, "<< merges only maps", "Write <<: *ANCHOR, with the anchor on a map.")
		}
	}
	return merged
}

var plainKey = regexp.MustCompile(`^[\w.-]{1,64}$`)

// DescribeKey quotes a key, unless it looks like one that has run into its value.
func DescribeKey(key string) string {
	if plainKey.MatchString(key) {
		return fmt.Sprintf("the key %q", key)
	}
	return "a key with spaces or signs"
}
