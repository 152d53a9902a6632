package plan

import (
	"fmt"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
)

// literal returns a scalar as text. It is false for nothing, a list, a map, a
// template or a vault value: what kud cannot evaluate, it passes on.
func literal(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, !ansible.IsTemplate(value)
	case bool, float64:
		return fmt.Sprint(value), true
	case map[string]any:
		text, ok := value["__ansible_unsafe"].(string)
		return text, ok
	default:
		return "", false
	}
}

// truth reads a boolean in any of Ansible's spellings.
func truth(value any) (is, ok bool) {
	text, _ := literal(value)
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	default:
		return false, false
	}
}

// sameValue ignores the differences that kud itself translates.
func sameValue(own, imposed string) bool {
	if imposed == "true" || imposed == "false" {
		is, ok := truth(own)
		return ok && fmt.Sprint(is) == imposed
	}
	return own == imposed || own == "v"+imposed
}

// literalList returns a list of plain strings. Nothing counts as an empty list.
func literalList(value any) ([]string, bool) {
	items, ok := value.([]any)
	list := make([]string, len(items))
	for i, item := range items {
		if list[i], ok = item.(string); !ok || ansible.IsTemplate(list[i]) {
			return nil, false
		}
	}
	return list, ok || value == nil
}
