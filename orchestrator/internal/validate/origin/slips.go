package origin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// SlipCheck names the findings of Slips.
const SlipCheck = "unread-line"

// mostSlips is enough to show a mistake that is made throughout.
const mostSlips = 5

// Slips warns of the lines of an inventory that Ansible drops or mistakes in silence.
func Slips(path string) (found finding.Findings) {
	l := readLayout(path)
	warn := func(line int, message, hint string) {
		found = append(found,
			finding.Finding{Check: SlipCheck, Severity: finding.Warning, File: path, Line: line, Message: message, Hint: hint})
	}
	for _, key := range l.strayKeys {
		hint := "A group holds only hosts, children and vars: indent it under one of them."
		if meant := finding.Nearest(key.text, []string{"hosts", "children", "vars"}); meant != "" {
			hint = "Did you mean " + meant + "?"
		}
		warn(key.line, fmt.Sprintf("Ansible passes over the key %q of a group", key.text), hint)
	}
	for _, host := range slices.Sorted(maps.Keys(l.hosts)) {
		// The value may be a secret.
		if variable, _, assigns := strings.Cut(host, "="); assigns {
			warn(l.hosts[host][0].line, "Ansible takes the line that sets "+variable+" for a host",
				"Start it with a host's name, or put it in a section such as [all:vars].")
		}
		var earlier spot
		for _, entry := range l.hosts[host] {
			address := entry.vars["ansible_host"]
			if earlier.text != "" && address.text != "" && address.text != earlier.text {
				warn(earlier.line, fmt.Sprintf("line %d gives %s another ansible_host, so this one is not used", address.line, host),
					"If they are two machines, give each its own name.")
			}
			if address.text != "" {
				earlier = address
			}
		}
	}
	slices.SortStableFunc(found, func(a, b finding.Finding) int { return a.Line - b.Line })
	return found[:min(len(found), mostSlips)]
}
