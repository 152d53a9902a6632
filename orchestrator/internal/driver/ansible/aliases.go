package ansible

import (
	"bytes"
	"fmt"
	"os"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
)

// The limits of what the aliases in one file stand for. Ansible has none: it writes them all out, for each host.
const (
	maxAliasedValues = 1_000_000
	maxAliasedBytes  = 32 << 20
)

type extent struct{ values, bytes int }

func (e extent) plus(other extent) extent {
	return extent{e.values + other.values, e.bytes + other.bytes}
}

// aliasMeter visits each node once, so its time is bounded whatever the aliases do.
type aliasMeter struct {
	anchors map[*yaml.Node]extent
	aliased extent
	// excess is the line of the alias that passed a limit.
	excess int
}

// measure counts an alias inside its own anchor as nothing, and leaves that to Ansible.
func (m *aliasMeter) measure(node *yaml.Node) extent {
	if m.excess > 0 {
		return extent{}
	}
	if node.Kind == yaml.AliasNode {
		if m.aliased = m.aliased.plus(m.anchors[node.Alias]); m.aliased.values > maxAliasedValues || m.aliased.bytes > maxAliasedBytes {
			m.excess = node.Line
		}
		return m.anchors[node.Alias]
	}
	total := extent{1, len(node.Value)}
	for _, child := range node.Content {
		total = total.plus(m.measure(child))
	}
	if node.Anchor != "" {
		m.anchors[node] = total
	}
	return total
}

// limitAliases refuses a file whose aliases would keep Ansible busy without end. shownAs is its name for the user.
// A file that cannot be read or parsed is left to Ansible, which says why.
func limitAliases(name, path, shownAs string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // a pipe can be read only once
	}
	content, _ := os.ReadFile(path)
	var root yaml.Node
	meter := aliasMeter{anchors: map[*yaml.Node]extent{}}
	if bytes.Contains(content, []byte("*")) && yaml.NewDecoder(bytes.NewReader(content)).Decode(&root) == nil {
		meter.measure(&root)
	}
	if meter.excess == 0 {
		return nil
	}
	return finding.Refusal{{
		Check: name, Severity: finding.Error, Final: true, File: shownAs, Line: meter.excess,
		Message: fmt.Sprintf("its YAML aliases stand for more than %d values or %d MiB", maxAliasedValues, maxAliasedBytes>>20),
		Hint:    "Nest fewer aliases. Set what many hosts share once, for their group.",
	}}
}
