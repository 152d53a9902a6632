package marks

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// mostTries bounds a search, which grows with every mark that a node has.
const mostTries = 200_000

// A node that has no annotation yet got its marks from a run of which the journal has only a hash. The functions here
// find which of the marks that the node has make up a value that matches. They fail for a value that was a template.

// RecoverLabels returns those of the labels that node_labels held.
func RecoverLabels(present []string, matches func(value any) bool) (labels []string, found bool) {
	tries, chosen := 0, map[string]any{}
	var search func(rest []string) bool
	search = func(rest []string) bool {
		if len(rest) == 0 {
			tries++
			return matches(chosen)
		}
		key, text, _ := strings.Cut(rest[0], "=")
		for _, value := range spellings(text) {
			if chosen[key] = value; tries < mostTries && search(rest[1:]) {
				return true
			}
		}
		delete(chosen, key)
		return tries < mostTries && search(rest[1:])
	}
	if !search(present) {
		return nil, false
	}
	keys := slices.Collect(maps.Keys(chosen))
	return slices.DeleteFunc(slices.Clone(present), func(label string) bool {
		key, _, _ := strings.Cut(label, "=")
		return !slices.Contains(keys, key)
	}), true
}

// spellings returns the values of YAML that Python prints as a text.
func spellings(text string) []any {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return []any{text, number}
	} else if text == "True" || text == "False" {
		return []any{text, text == "True"}
	}
	return []any{text}
}

// RecoverTaints returns those of the taints that node_taints held.
func RecoverTaints(present []string, matches func(value any) bool) (taints []string, found bool) {
	tries := 0
	var search func(chosen, rest []string) bool
	search = func(chosen, rest []string) bool {
		if tries++; matches(chosen) {
			taints = slices.Clone(chosen)
			return true
		}
		for i, taint := range rest {
			for _, spelt := range slices.Compact([]string{taint, strings.Replace(taint, "=:", ":", 1)}) {
				if tries < mostTries && search(append(chosen, spelt), slices.Delete(slices.Clone(rest), i, i+1)) {
					return true
				}
			}
		}
		return false
	}
	found = search([]string{}, present)
	return Marks{Taints: taints}.Normal().Taints, found
}
