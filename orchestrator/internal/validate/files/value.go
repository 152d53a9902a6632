package files

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
)

type host struct {
	*cluster
	inventory.Host
	first bool
}

func (h *host) is(role inventory.Role) bool { return slices.Contains(h.Roles, role) }

// get returns the value that kubespray will see on the host.
func (h *host) get(name string) value {
	return lookUp(name, h.Imposed, h.Extra, h.Vars, h.Fallback, h.facts.Defaults)
}

// own returns the value that the user gave the host.
func (h *host) own(name string) value { return lookUp(name, h.Extra, h.Vars) }

// ownNames lists, sorted, the variables that the user gave the host.
func (h *host) ownNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(h.Extra)), maps.Keys(h.Vars))
	slices.Sort(names)
	return slices.Compact(names)
}

func lookUp(name string, layers ...map[string]any) value {
	for _, layer := range layers {
		if raw, ok := layer[name]; ok {
			return valueOf(raw)
		}
	}
	return value{}
}

// value is a variable's value. Every question about one that only Ansible can
// evaluate, a template or a vault value, is answered with false.
type value struct {
	raw             any
	defined, opaque bool
}

const vaultKey = "__ansible_vault"

func valueOf(raw any) value {
	switch raw := raw.(type) {
	case string:
		return value{raw, true, ansible.IsTemplate(raw)}
	case map[string]any:
		if text, ok := raw["__ansible_unsafe"].(string); ok {
			return value{raw: text, defined: true}
		}
		_, encrypted := raw[vaultKey]
		return value{raw, true, encrypted}
	default:
		return value{raw: raw, defined: true}
	}
}

func (v value) known() bool { return v.defined && !v.opaque }

// text returns a scalar as Ansible would write it. Null is empty.
func (v value) text() (string, bool) {
	if !v.known() {
		return "", false
	}
	switch raw := v.raw.(type) {
	case nil:
		return "", true
	case string:
		return raw, true
	case bool:
		return strconv.FormatBool(raw), true
	case float64:
		return strconv.FormatFloat(raw, 'f', -1, 64), true
	default:
		return "", false
	}
}

// String is for messages, and so only for variables that hold no secret.
func (v value) String() string {
	text, ok := v.text()
	switch {
	case !ok:
		return v.kind()
	case text == "" || strings.ContainsAny(text, " \t\r\n"):
		return strconv.Quote(text)
	default:
		return text
	}
}

// The kinds of values, worded for messages.
const (
	aBoolean = "a boolean"
	aNumber  = "a number"
	aText    = "text"
	aList    = "a list"
	aMap     = "a map"
)

func (v value) kind() string {
	if !v.known() {
		return ""
	}
	switch v.raw.(type) {
	case bool:
		return aBoolean
	case float64:
		return aNumber
	case string:
		return aText
	case []any:
		return aList
	case map[string]any:
		return aMap
	default:
		return "empty"
	}
}

func (v value) is(options ...string) bool {
	text, ok := v.text()
	return ok && slices.Contains(options, text)
}

func (v value) isNot(options ...string) bool { return v.known() && !v.is(options...) }

// on and off are both false for the text "false", which kubespray reads as
// true or false depending on the place.
func (v value) on() bool {
	text, _ := v.text()
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(text))
}

// off reports what Jinja counts as false, or no value at all.
func (v value) off() bool {
	switch raw := v.raw.(type) {
	case []any:
		return len(raw) == 0
	case map[string]any:
		return len(raw) == 0
	default:
		return raw == nil || raw == false || raw == "" || raw == 0.0
	}
}

func (v value) filled() bool { return v.known() && !v.off() }

func (v value) number() (int, bool) {
	text, _ := v.text()
	number, err := strconv.Atoi(text)
	return number, err == nil
}

func (v value) items() []value {
	list, _ := v.raw.([]any)
	items := make([]value, len(list))
	for i, item := range list {
		items[i] = valueOf(item)
	}
	return items
}

// entries is nil for anything but a map.
func (v value) entries() map[string]any {
	if v.kind() != aMap {
		return nil
	}
	return v.raw.(map[string]any)
}

func (v value) field(name string) value { return lookUp(name, v.entries()) }

func (v value) address() (netip.Addr, bool) {
	text, _ := v.text()
	address, err := netip.ParseAddr(text)
	return address, err == nil
}

func (v value) network() (netip.Prefix, bool) {
	text, _ := v.text()
	network, err := netip.ParsePrefix(text)
	return network.Masked(), err == nil
}
