package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
)

// value is a piece of valid JSON, decoded only when it is asked for. A method
// that finds another type reports it, and returns the zero value.
type value struct {
	r      *reader
	path   string
	raw    json.RawMessage
	offset int
}

func (v value) line() int {
	if v.raw == nil || v.r.noLines {
		return 0
	}
	before, _ := slices.BinarySearch(v.r.lineEnds, v.offset)
	return before + 1
}

func (v value) refuse(fault, hint string) { v.r.report(finding.Error, v, fault, hint) }

func (v value) refuseType(wanted string) {
	v.refuse("must be "+wanted, "Correct the output, and run `terraform apply`.")
}

func (v value) is(start string) bool { return bytes.HasPrefix(v.raw, []byte(start)) }

// unset is also true of null and of whatever is empty, which Terraform's variables default to.
func (v value) unset() bool {
	if v.is("[") || v.is("{") {
		return len(bytes.TrimSpace(v.raw[1:])) == 1
	}
	return v.raw == nil || v.is("null") || string(v.raw) == `""`
}

// each visits the members of an object, or the items of a list.
func (v value) each(visit func(name string, child value)) {
	decoder := json.NewDecoder(bytes.NewReader(v.raw))
	_, _ = decoder.Token() // here and below, the JSON is known to be valid
	for i := 0; decoder.More(); i++ {
		name, child := "", value{r: v.r, path: fmt.Sprintf("%s[%d]", v.path, i)}
		if v.is("{") {
			key, _ := decoder.Token()
			name = fmt.Sprint(key)
			child.path = v.pathOf(name)
		}
		_ = decoder.Decode(&child.raw)
		child.offset = v.offset + int(decoder.InputOffset()) - len(child.raw)
		visit(name, child)
	}
}

func (v value) pathOf(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		name = quoted
	}
	return strings.TrimPrefix(v.path+"."+name, ".")
}

func (v value) items() (items []value) {
	if v.is("[") {
		v.each(func(_ string, item value) { items = append(items, item) })
	} else if !v.unset() {
		v.refuseType("a list")
	}
	return items
}

// object holds the members of a value.
type object struct {
	value
	byName map[string]value
}

func (v value) members() object {
	if !v.is("{") && !v.unset() {
		v.refuseType("an object")
	}
	return v.membersIfAny()
}

func (v value) membersIfAny() object {
	o := object{v, map[string]value{}}
	if v.is("{") {
		v.each(func(name string, member value) {
			if o.has(name) {
				member.refuse("is given twice", "Keep one of them.")
			}
			o.byName[name] = member
		})
	}
	return o
}

// fields refuses other members, as KubeOne does: a misspelt one would be lost in silence.
func (v value) fields(known ...string) object {
	o := v.members()
	for _, name := range o.names() {
		if slices.Contains(known, name) {
			continue
		}
		hint := "The fields here are " + strings.Join(known, ", ") + "."
		if nearest := finding.Nearest(name, known); nearest != "" {
			hint = "Did you mean " + nearest + "?"
		}
		o.get(name).refuse("is no field that kud knows", hint)
	}
	return o
}

func (o object) names() []string { return slices.Sorted(maps.Keys(o.byName)) }

func (o object) has(name string) bool { return o.byName[name].raw != nil }

func (o object) get(name string) value {
	if o.has(name) {
		return o.byName[name]
	}
	return value{r: o.r, path: o.pathOf(name)}
}

// text takes a number and a boolean too, as Terraform itself converts them.
func (v value) text() string {
	switch {
	case v.unset():
		return ""
	case v.is("[") || v.is("{"):
		v.refuseType("text")
		return ""
	case v.is(`"`):
		var text string
		_ = json.Unmarshal(v.raw, &text) // it is known to be valid
		return strings.TrimSpace(text)
	default:
		return string(v.raw)
	}
}

func (v value) texts() map[string]string {
	texts := map[string]string{}
	for name, member := range v.members().byName {
		texts[name] = member.text()
	}
	return texts
}

func (v value) number(most int) int {
	number, err := strconv.ParseFloat(strings.Trim(string(v.raw), `"`), 64)
	if !v.unset() && (err != nil || number != math.Trunc(number) || number < 0 || number > float64(most)) {
		v.refuseType(fmt.Sprintf("a whole number from 0 to %d", most))
		return 0
	}
	return int(number)
}

func (v value) truth() bool {
	text := v.text()
	if text != "" && text != "true" && text != "false" {
		v.refuseType("true or false")
	}
	return text == "true"
}

// asText keeps Ansible from rendering any text in content.
func asText(content any) any {
	switch content := content.(type) {
	case string:
		return ansible.Text(content)
	case map[string]string:
		safe := map[string]any{}
		for name, text := range content {
			safe[name] = ansible.Text(text)
		}
		return safe
	default:
		return content
	}
}
