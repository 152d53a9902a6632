package vars

import (
	"encoding/json"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/redact"
)

// Where a variable's value comes from.
const (
	FromFile      = config.FromFile
	fromExtra     = "-e"
	FromCluster   = "the installed cluster"
	fromOverride  = "containerd's overrides"
	FromInventory = "inventory"
	fromInstaller = "installer.sh's defaults"
	FromDefault   = "default"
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
}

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

// ForAnsible returns the variables of lowest and of highest precedence.
func ForAnsible(list []Variable) (defaults, extra map[string]any) {
	defaults, extra = map[string]any{}, map[string]any{}
	for _, v := range list {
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

// Masked hides secrets in a text or a list of texts.
func Masked(value any, secrets *redact.Secrets) any {
	switch value := value.(type) {
	case string:
		return secrets.Mask(value)
	case []string:
		list := make([]string, len(value))
		for i, item := range value {
			list[i] = secrets.Mask(item)
		}
		return list
	default:
		return value
	}
}
