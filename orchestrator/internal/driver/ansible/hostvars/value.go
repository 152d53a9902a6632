// Package hostvars evaluates Ansible's variables as far as that is possible without Ansible. It does no I/O.
package hostvars

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
)

// VaultKey marks an encrypted value in ansible-inventory's JSON.
const VaultKey = "__ansible_vault"

// Template is a value of kud's own for Ansible to render. Every other string of kud's is text.
type Template string

// Value is a variable's value. Every question about one that only Ansible can
// evaluate, a template or a vault value, is answered with false.
type Value struct {
	// Raw is the value as it was given.
	Raw             any
	Defined, Opaque bool
	// data is Raw without the wrapping that says whether it is text or a template.
	data any
}

// Of evaluates a value as encoding/json decodes it, or one of kud's own.
func Of(raw any) Value {
	v := Value{Raw: raw, Defined: true, data: raw}
	switch raw := raw.(type) {
	case Template:
		v.data, v.Opaque = string(raw), true
	case string:
		v.Opaque = ansible.IsTemplate(raw)
	case map[string]any:
		if text, ok := raw["__ansible_unsafe"].(string); ok {
			v.data = text
		} else {
			_, v.Opaque = raw[VaultKey]
		}
	}
	return v
}

// Unrendered returns a scalar as Text does, and a template as it is written.
func (v Value) Unrendered() (string, bool) {
	if text, ok := v.data.(string); ok {
		return text, true
	}
	return v.Text()
}

// Literal returns a scalar as text. Unlike Text, it is false for null.
func Literal(raw any) (string, bool) {
	if text, ok := raw.(string); ok {
		return text, Of(raw).Known() // a message may quote the template
	}
	text, known := Of(raw).Text()
	return text, known && raw != nil
}

// LiteralList returns a list of plain strings. Null counts as an empty list.
func LiteralList(raw any) ([]string, bool) {
	items, ok := raw.([]any)
	list := make([]string, len(items))
	for i, item := range items {
		if list[i], ok = item.(string); !ok || Of(item).Opaque {
			return nil, false
		}
	}
	return list, ok || raw == nil
}

// Truth reads a boolean in any of Ansible's spellings.
func Truth(raw any) (is, ok bool) {
	text, _ := Of(raw).Text()
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	default:
		return false, false
	}
}

// Known reports whether there is a value, and kud can evaluate it.
func (v Value) Known() bool { return v.Defined && !v.Opaque }

// Text returns a scalar as Ansible would write it. Null is empty.
func (v Value) Text() (string, bool) {
	if !v.Known() {
		return "", false
	}
	switch raw := v.data.(type) {
	case nil:
		return "", true
	case string:
		return raw, true
	case bool:
		return strconv.FormatBool(raw), true
	case int, json.Number:
		return fmt.Sprint(raw), true
	case float64:
		return strconv.FormatFloat(raw, 'f', -1, 64), true
	default:
		return "", false
	}
}

// String is for messages, and so only for variables that hold no secret.
func (v Value) String() string {
	text, ok := v.Text()
	switch {
	case !ok:
		return v.Kind()
	case text == "" || strings.ContainsAny(text, " \t\r\n"):
		return strconv.Quote(text)
	default:
		return text
	}
}

// The kinds of values, worded for messages.
const (
	Boolean = "a boolean"
	Number  = "a number"
	Text    = "text"
	List    = "a list"
	Map     = "a map"
)

// Kind returns the kind of a known value, or "".
func (v Value) Kind() string {
	if !v.Known() {
		return ""
	}
	switch v.data.(type) {
	case bool:
		return Boolean
	case float64:
		return Number
	case string:
		return Text
	case []any:
		return List
	case map[string]any:
		return Map
	default:
		return "empty"
	}
}

// Is reports whether it is known to be one of the options.
func (v Value) Is(options ...string) bool {
	text, ok := v.Text()
	return ok && slices.Contains(options, text)
}

// IsNot reports whether it is known to be none of the options.
func (v Value) IsNot(options ...string) bool { return v.Known() && !v.Is(options...) }

// On and Off are both false for the text "false", which kubespray reads as
// true or false depending on the place.
func (v Value) On() bool {
	on, _ := Truth(v.Raw)
	return on
}

// Off reports what Jinja counts as false, or no value at all.
func (v Value) Off() bool {
	switch raw := v.data.(type) {
	case []any:
		return len(raw) == 0
	case map[string]any:
		return len(raw) == 0
	default:
		return raw == nil || raw == false || raw == "" || raw == 0.0
	}
}

// Filled reports whether it is known, and true to Jinja.
func (v Value) Filled() bool { return v.Known() && !v.Off() }

// Number reads a whole number.
func (v Value) Number() (int, bool) {
	text, _ := v.Text()
	number, err := strconv.Atoi(text)
	return number, err == nil
}

// Items returns those of a list.
func (v Value) Items() []Value {
	list, _ := v.data.([]any)
	items := make([]Value, len(list))
	for i, item := range list {
		items[i] = Of(item)
	}
	return items
}

// Entries is nil for anything but a map.
func (v Value) Entries() map[string]any {
	if v.Kind() != Map {
		return nil
	}
	return v.data.(map[string]any)
}

// Field returns an entry of a map.
func (v Value) Field(name string) Value { return lookUp(name, v.Entries()) }

// Address reads an IP address.
func (v Value) Address() (netip.Addr, bool) {
	text, _ := v.Text()
	address, err := netip.ParseAddr(text)
	return address, err == nil
}

// Network reads a range in CIDR notation.
func (v Value) Network() (netip.Prefix, bool) {
	text, _ := v.Text()
	network, err := netip.ParsePrefix(text)
	return network.Masked(), err == nil
}
