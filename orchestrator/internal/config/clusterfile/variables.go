package clusterfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/redact"
)

const mask = "***"

// exactNumber matches the numbers that come out of Ansible as they went in.
var exactNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?$`)

// variables reads values that kud passes on without knowing their types.
func (r *reader) variables(node *yaml.Node, parent string) variables {
	vars, entries := variables{}, r.entries(node)
	for _, e := range entries {
		// A chart's values take any key. The addon's own check is for a playbook's.
		if !ansible.IsVariableName(e.key) && !strings.HasSuffix(parent, ".values") {
			r.refuse(e.line, fmt.Sprintf("%s in %s is no name of an Ansible variable", describeKey(e.key), label(parent)),
				"Write NAME: VALUE, with letters, digits and underscores in the name.")
			continue
		}
		value, shown := r.free(e.value, place{variable: e.key, secret: holdsSecret(entries, e.key)})
		vars[e.key] = config.Variable{Value: value, Shown: shown, Key: label(parent), Line: e.line}
	}
	return vars
}

// place is where a value stands: in which variable, and whether under a name like "password".
type place struct {
	variable string
	secret   bool
}

// free returns a value as Ansible is given it, and as a plan may show it.
func (r *reader) free(node *yaml.Node, at place) (value, shown any) {
	if node.Kind != yaml.ScalarNode && node.Tag != "!!seq" && node.Tag != "!!map" {
		r.refuse(node.Line, at.variable+" has a YAML tag on a list or a map", "Put !unsafe or !vault on each text.")
	}
	switch node.Kind {
	case yaml.SequenceNode:
		values, shown := make([]any, len(node.Content)), make([]any, len(node.Content))
		for i, item := range node.Content {
			values[i], shown[i] = r.free(target(item), at)
		}
		return values, shown
	case yaml.MappingNode:
		values, shown, entries := ansible.OrderedMap{}, map[string]any{}, r.entries(node)
		for _, e := range entries {
			if hasReference(e.key) {
				r.refuse(e.line, at.variable+" has ${ in a key", "${VAR} works only in values.")
			}
			var value any
			value, shown[e.key] = r.free(e.value, place{at.variable, at.secret || holdsSecret(entries, e.key)})
			values = append(values, ansible.Pair{Key: e.key, Value: value})
		}
		return values, shown
	default:
		return r.freeScalar(node, at)
	}
}

func (r *reader) freeScalar(node *yaml.Node, at place) (value, shown any) {
	_, isTruth := truths[strings.ToLower(node.Value)]
	switch tag := node.Tag; {
	case tag == "!!null":
	case tag == "!!bool":
		value = truths[strings.ToLower(node.Value)]
	case tag == "!!int", tag == "!!float":
		if !exactNumber.MatchString(node.Value) || (tag == "!!float" && len(node.Value) > 16) {
			r.refuse(node.Line, at.variable+" holds a number that YAML would change, as it makes 1.3 of 1.30 and 420 of 0644",
				"Put it in quotes to keep it as it is written, or write a plain decimal number.")
			return nil, nil
		}
		if at.secret {
			r.hide(node.Value)
			return json.Number(node.Value), mask
		}
		value = json.Number(node.Value)
	case isTruth && node.Style == 0:
		r.refuse(node.Line, at.variable+" holds yes, no, on or off, which some YAML readers take for text and others for a boolean",
			"Write true or false, or put the word in quotes.")
	case tag == "!vault":
		return map[string]any{"__ansible_vault": node.Value}, mask
	case slices.Contains([]string{"!!str", "!!timestamp", "!!merge", "!unsafe"}, tag):
		return r.freeText(node, at)
	default:
		r.refuse(node.Line, at.variable+" has an unknown YAML tag", "Quote a value that starts with !. The tags are !vault and !unsafe.")
	}
	return value, value
}

func (r *reader) freeText(node *yaml.Node, at place) (value, shown any) {
	open, filled := slices.Contains(openVariables, at.variable), hasReference(node.Value)
	text, _ := r.expand(node, !open)
	template := node.Tag != "!unsafe" && ansible.IsTemplate(reference.ReplaceAllString(node.Value, "$$"))
	if template && filled {
		r.refuse(node.Line, at.variable+" mixes ${VAR} with a template, and Ansible would render both",
			"Give ${VAR} a variable of its own, and name that in the template. If it is no template, put !unsafe before it.")
	}
	if open {
		text = strings.TrimSpace(text)
	}
	if value = ansible.Text(text); template {
		value = text
	}
	switch {
	case open:
		return value, text
	case at.secret && !template && text != "" && reference.FindString(node.Value) != node.Value, strings.Contains(node.Value, "PRIVATE KEY"):
		r.hide(text)
		return value, mask
	default:
		within, _ := redact.Within(node.Value)
		for _, secret := range within {
			r.hide(secret)
		}
		return value, redact.Text(node.Value)
	}
}
