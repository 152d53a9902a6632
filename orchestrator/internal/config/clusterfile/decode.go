package clusterfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/redact"
)

const (
	listHint   = `Write [a, b], or each item on a line of its own after "- ".`
	singleHint = "Write it without brackets, or in quotes if they belong to it."
)

var listIndex = regexp.MustCompile(`\[\d+]`)

// label names a key in a message, whose line tells which item of a list is meant.
func label(key string) string { return cmp.Or(listIndex.ReplaceAllString(key, ""), "the file") }

// section fills a struct from a mapping. Unlike the library's decoder, it goes
// on after a fault, and takes text as it is written.
func (r *reader) section(node *yaml.Node, parent string, into reflect.Value) {
	if r.fields[into.Type()] == nil {
		r.fields[into.Type()] = fieldsOf(into.Type())
	}
	fields := r.fields[into.Type()]
	var meant []string
	for _, e := range r.entries(node) {
		if r.gaveUp() {
			return
		}
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == e.key })
		if i < 0 {
			hint := hintAtUnknown(e.key, fields)
			r.refuse(e.line, fmt.Sprintf("%s is unknown in %s", describeKey(e.key), label(parent)), hint)
			meant = append(meant, strings.TrimSuffix(strings.TrimPrefix(hint, "Did you mean "), "?"))
			continue
		}
		meant = append(meant, e.key)
		r.decode(e, join(parent, e.key), fields[i].choices, into.FieldByIndex(fields[i].Index))
	}
	for _, f := range fields {
		if f.required && !slices.Contains(meant, f.key) {
			hint := "Add it."
			if len(f.choices) > 0 {
				hint = fmt.Sprintf("Add it, with %s.", strings.Join(f.choices, ", "))
			}
			r.refuse(node.Line, fmt.Sprintf("%s lacks the key %s", label(parent), f.key), hint)
		}
	}
}

// decode reads one value, and notes its line if it is good.
func (r *reader) decode(e entry, key string, choices []string, into reflect.Value) {
	node := e.value
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case into.Type() == reflect.TypeFor[yaml.Node]():
		into.Set(reflect.ValueOf(*r.flatten(node)))
	case into.Type() == reflect.TypeFor[pointer]():
		if into.SetString(node.Value); node.Kind != yaml.ScalarNode || isNull(node) || (node.Value != "" && node.Value[0] != '/') {
			r.refuse(e.line, label(key)+" is no JSON pointer", "Put a / before each key, as in /kubernetes/version. Within a key, write / as ~1.")
		}
	case into.Type() == reflect.TypeFor[addon]() && node.Kind == yaml.ScalarNode:
		r.decode(e, key+".name", nil, into.FieldByName("Name"))
	case kind == reflect.Struct || kind == reflect.Map:
		if node.Kind != yaml.MappingNode && !isNull(node) {
			r.refuse(e.line, label(key)+" must be a map of keys", hintAtMap(into.Type()))
			return
		}
		if into.Type() == reflect.TypeFor[gates]() {
			into.Set(reflect.ValueOf(r.gates(node, key)))
		} else if kind == reflect.Map {
			into.Set(reflect.ValueOf(r.variables(node, key)))
		} else {
			r.section(node, key, into)
		}
	case kind == reflect.Slice:
		if node.Kind != yaml.SequenceNode && !isNull(node) {
			r.refuse(e.line, label(key)+" must be a list", listHint)
			return
		}
		if r.list(node, key, choices, into); into.Len() == 0 && len(node.Content) > 0 {
			return
		}
	default:
		if !r.scalar(e, key, choices, into) {
			return
		}
	}
	r.lines[key] = e.line
}

func hintAtMap(section reflect.Type) string {
	example := "NAME"
	if section.Kind() == reflect.Struct {
		example = fieldsOf(section)[0].key
	}
	return fmt.Sprintf("Write {%s: VALUE}, or each key on an indented line, with a space after its colon.", example)
}

func (r *reader) list(node *yaml.Node, key string, choices []string, into reflect.Value) {
	into.Set(reflect.MakeSlice(into.Type(), 0, len(node.Content)))
	for _, item := range node.Content {
		value, itemKey := reflect.New(into.Type().Elem()).Elem(), indexed(key, into.Len())
		if r.decode(entry{line: item.Line, value: target(item)}, itemKey, choices, value); r.lines[itemKey] > 0 {
			into.Set(reflect.Append(into, value))
		}
	}
}

func indexed(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (r *reader) scalar(e entry, key string, choices []string, into reflect.Value) bool {
	text, ok := r.text(e, key, into.Type() == reflect.TypeFor[secret]())
	if !ok {
		return false
	}
	var fault, hint string
	switch into := into.Addr().Interface().(type) {
	case *bool:
		if *into, ok = truths[strings.ToLower(text)]; !ok {
			fault, hint = "is neither true nor false", "Write one of them."
		}
	case *port:
		number, err := strconv.ParseUint(text, 10, 16)
		if *into = port(number); err != nil || strings.HasPrefix(text, "0") {
			fault, hint = "is no port", "Write a number from 1 to 65535."
		}
	case *count:
		number, err := strconv.ParseUint(text, 10, 16)
		if *into = count(number); err != nil {
			fault, hint = "is no count", "Write a whole number."
		}
	case *time.Duration:
		if *into, _ = time.ParseDuration(text); *into <= 0 {
			fault, hint = "is no length of time", "Write a positive number with its unit, such as 90s or 10m."
		}
	case *path:
		*into = path(r.resolve(text))
	case *secret:
		*into = secret(text)
	case *string:
		if len(choices) == 0 || slices.Contains(choices, text) {
			*into = text
		} else if fault, hint = "has an unknown value", "Write "+strings.Join(choices, " or ")+"."; finding.Nearest(text, choices) != "" {
			hint = fmt.Sprintf("Did you mean %s?", finding.Nearest(text, choices))
		}
	}
	if fault != "" {
		r.refuse(e.line, label(key)+" "+fault, hint)
	}
	return fault == ""
}

// text returns a scalar as it is written, so that 1.30 stays 1.30, with ${VAR} filled in.
func (r *reader) text(e entry, key string, hidden bool) (string, bool) {
	node, name := e.value, label(key)
	switch {
	case node.Kind != yaml.ScalarNode:
		r.refuse(e.line, name+" must be a single value", singleHint)
		return "", false
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"), node.Tag == "!!binary":
		r.refuse(e.line, name+" has a YAML tag", "Quote a value that starts with !. A !vault value can stand only under vars or values.")
		return "", false
	case isNull(node):
		r.refuse(e.line, name+" has no value", "Give it one, or remove the key. Quote a value that starts with #.")
		return "", false
	}
	text, ok := r.expand(node, hidden)
	if hidden {
		r.written[key] = node.Value
		if redact.IsSecretName(key) {
			r.hide(text)
		}
		return text, ok
	}
	// A variable from a file with CR LF line ends carries the CR.
	if text = strings.TrimSpace(text); ok && (text == "" || strings.ContainsAny(text, "\r\n") || strings.Contains(text, "PRIVATE KEY")) {
		r.refuse(e.line, name+" is empty, or more than one line", "Give it one line of text. For a key or a certificate, that is the path of its file.")
		return "", false
	}
	return text, ok
}

var climb = regexp.MustCompile(`^(\.\./)*`)

func (r *reader) resolve(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	resolved := filepath.Join(r.dir, name)
	r.relative[resolved] = filepath.Join(r.dir, climb.FindString(filepath.Clean(name)+"/"))
	return resolved
}
