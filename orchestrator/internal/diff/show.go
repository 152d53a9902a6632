package diff

import (
	"fmt"
	"strings"
	"unicode"

	"kud/orchestrator/internal/finding"
)

// Text shows changes to people: each once with its hosts, and then what is drained and restarted.
// Of an object that is new, it shows at most newLines lines, unless that is 0.
func (c Changes) Text(newLines int) string {
	var text strings.Builder
	for _, group := range c.Sorted().Grouped() {
		text.WriteString(group.heading() + "\n")
		shown := lines(group.Diff)
		if group.Kind == Host || group.Kind == Variable {
			continue
		} else if newLines > 0 && len(shown) > newLines && strings.HasPrefix(group.Diff, "@@ -0,0 ") {
			shown = append(shown[:newLines], fmt.Sprintf("(%d more lines, which `kud diff` shows)", len(shown)-newLines))
		}
		for _, line := range shown {
			text.WriteString("  " + line + "\n")
		}
	}
	if drained := c.Drained(); len(drained) > 0 {
		text.WriteString("\nDrains\n  " + strings.Join(drained, ", ") + "\n")
	}
	if restarts := c.Restarts(); len(restarts) > 0 {
		text.WriteString("\nRestarts\n")
		for _, restart := range restarts {
			text.WriteString(strings.TrimSuffix("  "+restart.Component+" on "+strings.Join(restart.Hosts, ", "), " on ") + "\n")
		}
	}
	// A file on a host may hold anything, and must not steer the terminal.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text.String())
}

func (g Group) heading() string {
	heading := g.Target
	if g.Kind == Variable || g.Kind == Host || g.Kind == Task {
		heading = string(g.Kind) + " " + heading
	}
	if len(g.Hosts) > 0 && g.Kind != Host {
		heading += " on " + finding.List(g.Hosts)
	}
	if g.Cause == Drift {
		heading += " (drift)"
	}
	if values := lines(g.Diff); g.Kind == Variable && len(values) == 2 {
		heading += ": " + values[0][1:] + " -> " + values[1][1:]
	}
	if g.Note != "" {
		heading += ": " + g.Note
	}
	return heading
}
