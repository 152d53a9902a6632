package ui

import (
	"encoding/json"
	"fmt"
	"strings"

	"kud/orchestrator/internal/plan"
)

// settings returns a plan's section on them.
func settings(list []plan.Setting) string {
	lines := []string{"\nSettings, and where they come from"}
	for _, s := range list {
		value, _ := json.Marshal(s.Value) // it came from text or YAML
		lines = append(lines, fmt.Sprintf("  %s: %s  (%s)", s.Key, value, s.Source))
	}
	return strings.Join(lines, "\n")
}
