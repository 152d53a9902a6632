package plan

import (
	"encoding/json"
	"fmt"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/redact"
)

// Where a variable's value comes from.
const (
	fromFile      = config.FromFile
	fromExtra     = "-e"
	fromCluster   = "the installed cluster"
	fromOverride  = "containerd's overrides"
	fromInventory = "inventory"
	fromInstaller = "installer.sh's defaults"
	fromDefault   = "default"
	fromKud       = "kud"
)

// Variable is a kubespray variable that kud sets.
type Variable struct {
	Name   string `json:"name"`
	Value  any    `json:"value"`
	Source string `json:"source"`
	Why    string `json:"why,omitempty"`
	// Default marks a variable that any inventory variable beats. The rest are extra variables.
	Default bool `json:"default"`
	// Inherited holds, by host, the user's own value that a template in Value builds on.
	Inherited map[string]any `json:"-"`

	// shown, when set, stands in for a value that may hold a secret.
	shown any
	// given marks a variable that Ansible has from the user already.
	given bool
	// perHost marks a template that only picks the host's entry of Inherited.
	perHost bool
}

// template is a value for Ansible to render. Every other string is text.
type template string

// Shown returns the value as a plan may show it.
func (v Variable) Shown() any {
	if v.shown == nil {
		return redact.Value(v.Name, v.Value)
	}
	if text, ok := v.shown.(string); ok {
		return redact.URL(text)
	}
	return v.shown
}

// MarshalJSON keeps secrets out.
func (v Variable) MarshalJSON() ([]byte, error) {
	type plain Variable
	v.Value = v.Shown()
	return json.Marshal(plain(v))
}

// AnsibleVariables returns the variables of lowest and of highest precedence.
func (p *Plan) AnsibleVariables() (defaults, extra map[string]any) {
	defaults, extra = map[string]any{}, map[string]any{}
	for _, v := range p.Variables {
		if v.given {
			continue
		}
		target := extra
		if v.Default {
			target = defaults
		}
		target[v.Name] = v.Value
		if text, ok := v.Value.(string); ok {
			target[v.Name] = ansible.Text(text)
		}
		if v.Inherited != nil {
			target["kud_own_"+v.Name] = v.Inherited
		}
	}
	return defaults, extra
}

func (p *planner) set(v Variable) {
	p.plan.Variables = append(slices.DeleteFunc(p.plan.Variables, func(old Variable) bool { return old.Name == v.Name }), v)
}

// setDefault sets a variable for the hosts that have no value of their own.
func (p *planner) setDefault(name string, value any, source, why string) {
	_, inExtra := p.Extra[name]
	if !inExtra && (len(p.Inventory.Hosts) == 0 || len(p.ownByHost(name)) < len(p.Inventory.Hosts)) {
		p.set(Variable{Name: name, Value: value, Source: source, Why: why, Default: true})
	}
}

// impose sets a variable over the inventory, and says so where they disagree.
func (p *planner) impose(name string, value any, source, why string) {
	p.set(Variable{Name: name, Value: value, Source: source, Why: why})
	if source == fromExtra {
		return
	}
	for _, host := range p.Inventory.Hosts {
		if own, ok := literal(host.Vars[name]); ok && !sameValue(own, fmt.Sprint(value)) {
			hint := fmt.Sprintf("Remove it from the inventory, or insist with -e %s=VALUE.", name)
			switch source {
			case fromCluster:
				hint = "kud does not change this on a living cluster. Correct the inventory."
			case fromKud, fromFile:
				hint = "Remove it from the inventory."
			}
			p.found.Add(finding.Warning, "overridden-variable",
				fmt.Sprintf("the inventory gives %s %s=%s, but kud passes %v (%s)", host.Name, name, redact.URL(own), redact.URL(fmt.Sprint(value)), source), hint)
			return
		}
	}
}

// keep holds a living cluster to what it was built with, unless -e or cluster.yaml insists.
func (p *planner) keep(name string) bool {
	value, known := p.kept[name]
	if _, insisted := p.Extra[name]; !known || insisted {
		return false
	}
	p.impose(name, value, fromCluster, "a living cluster keeps it")
	return true
}

// own returns the user's value: from -e, cluster.yaml, or the first host that has one.
func (p *planner) own(name string) (value any, source string) {
	if value, ok := p.Extra[name]; ok {
		return value, p.sourceOfExtra(name)
	}
	for _, host := range p.Inventory.Hosts {
		if value, ok := host.Vars[name]; ok {
			return value, fromInventory
		}
	}
	return nil, ""
}

// ownByHost returns the user's value on each host that has one.
func (p *planner) ownByHost(name string) map[string]any {
	values := map[string]any{}
	for _, host := range p.Inventory.Hosts {
		if value, ok := p.Extra[name]; ok {
			values[host.Name] = value
		} else if value, ok := host.Vars[name]; ok {
			values[host.Name] = value
		}
	}
	return values
}

// effective returns the value that kubespray will see, or nil for its own default.
func (p *planner) effective(name string) any {
	set, isSet := p.setByKud(name)
	if own, source := p.own(name); !isSet || (source != "" && set.Default) {
		return own
	}
	return set.Value
}

func (p *planner) setByKud(name string) (Variable, bool) {
	if i := slices.IndexFunc(p.plan.Variables, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return p.plan.Variables[i], true
	}
	return Variable{}, false
}
