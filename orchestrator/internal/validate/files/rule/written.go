package rule

import (
	"maps"
	"regexp"
	"slices"

	"kud/orchestrator/internal/driver/ansible"
)

// Variable is one that the user sets, with the first host that has it.
type Variable struct {
	Name string
	Host *Host
}

func (c *Cluster) writtenVariables() (written []Variable) {
	holders := map[string]*Host{}
	for _, h := range slices.Backward(c.Hosts) {
		for name := range h.Vars {
			holders[name] = h
		}
	}
	for name := range c.Extra {
		if len(c.Hosts) > 0 {
			holders[name] = c.Hosts[0]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(holders)) {
		written = append(written, Variable{name, holders[name]})
	}
	return written
}

// ReportVariable records a fault that does not depend on the host.
func (c *Cluster) ReportVariable(g Grade, v Variable, message, hint string) {
	c.Faults.AddWhole(v.Host.Finding(g, v.Name, message, hint))
}

// EachText calls visit with the strings within a value, and with hostvars.VaultKey for an encrypted one.
func EachText(raw any, visit func(string)) {
	switch raw := raw.(type) {
	case string:
		visit(raw)
	case []any:
		for _, item := range raw {
			EachText(item, visit)
		}
	case map[string]any:
		for key, item := range raw {
			visit(key)
			EachText(item, visit)
		}
	}
}

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

func (c *Cluster) namedInTemplates() map[string]bool {
	templates, names := map[string]bool{}, map[string]bool{}
	visit := func(text string) {
		if ansible.IsTemplate(text) {
			templates[text] = true
		}
	}
	EachText(c.Extra, visit)
	for _, h := range slices.Concat(c.Inventory.Hosts, c.Outline.Others) {
		EachText(h.Vars, visit)
	}
	for text := range templates {
		for _, name := range identifier.FindAllString(text, -1) {
			names[name] = true
		}
	}
	return names
}

// NamesOf lists the names of variables.
func NamesOf(variables []Variable) (names []string) {
	for _, v := range variables {
		names = append(names, v.Name)
	}
	return names
}
