package strictyaml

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

// The types of values that have a syntax of their own.
type (
	// Path is relative to the file.
	Path string
	// Secret is text in which ${VAR} stands for something that must not be shown.
	Secret string
	// Port is a TCP port.
	Port int
	// Count is a whole number.
	Count int
	// Pointer is one of RFC 6901. The empty one names the whole document.
	Pointer string
)

const (
	listHint   = `Write [a, b], or each item on a line of its own after "- ".`
	singleHint = "Write it without brackets, or in quotes if they belong to it."
)

var listIndex = regexp.MustCompile(`\[\d+]`)

// Label names a key in a message, whose line tells which item of a list is meant.
func Label(key string) string { return cmp.Or(listIndex.ReplaceAllString(key, ""), "the file") }

// Section fills a struct from a mapping. Unlike the library's decoder, it goes
// on after a fault, and takes text as it is written.
func (r *Reader) Section(node *yaml.Node, parent string, into reflect.Value) {
	if r.fields[into.Type()] == nil {
		r.fields[into.Type()] = FieldsOf(into.Type())
	}
	fields := r.fields[into.Type()]
	var meant []string
	for _, e := range r.Entries(node) {
		if r.GaveUp() {
			return
		}
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == e.Key })
		if i < 0 {
			hint, nearest := r.hintAtUnknown(e.Key, fields), finding.Nearest(e.Key, keysOf(fields))
			r.Reject(e.Line, fmt.Sprintf("%s is unknown in %s", DescribeKey(e.Key), Label(parent)), hint)
			meant = append(meant, nearest)
			continue
		}
		meant = append(meant, e.Key)
		r.Decode(e, Join(parent, e.Key), fields[i].choices, into.FieldByIndex(fields[i].Index))
	}
	for _, f := range fields {
		if f.required && !slices.Contains(meant, f.Key) {
			hint := "Add it."
			if len(f.choices) > 0 {
				hint = fmt.Sprintf("Add it, with %s.", strings.Join(f.choices, ", "))
			}
			r.Reject(node.Line, fmt.Sprintf("%s lacks the key %s", Label(parent), f.Key), hint)
		}
	}
}

// Decode reads one value, and notes its line if it is good.
func (r *Reader) Decode(e Entry, key string, choices []string, into reflect.Value) {
	node := e.Value
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case into.Type() == reflect.TypeFor[yaml.Node]():
		into.Set(reflect.ValueOf(*r.Flatten(node)))
	case into.Type() == reflect.TypeFor[Pointer]():
		if into.SetString(node.Value); node.Kind != yaml.ScalarNode || IsNull(node) || (node.Value != "" && node.Value[0] != '/') {
			r.Reject(e.Line, Label(key)+" is no JSON pointer",
				"Put a / before each key, as in /kubernetes/version. Within a key, write / as ~1.")
		}
	case into.Type() == r.Shorthand && node.Kind == yaml.ScalarNode:
		r.Decode(e, key+".name", nil, into.FieldByName("Name"))
	case kind == reflect.Struct || kind == reflect.Map:
		if node.Kind != yaml.MappingNode && !IsNull(node) {
			r.Reject(e.Line, Label(key)+" must be a map of keys", hintAtMap(into.Type()))
			return
		}
		if kind == reflect.Map {
			into.Set(reflect.ValueOf(r.Map(node, key, into.Type())))
		} else {
			r.Section(node, key, into)
		}
	case kind == reflect.Slice:
		if node.Kind != yaml.SequenceNode && !IsNull(node) {
			r.Reject(e.Line, Label(key)+" must be a list", listHint)
			return
		}
		if r.List(node, key, choices, into); into.Len() == 0 && len(node.Content) > 0 {
			return
		}
	default:
		if !r.scalar(e, key, choices, into) {
			return
		}
	}
	r.Lines[key] = e.Line
}

func hintAtMap(section reflect.Type) string {
	example := "NAME"
	if section.Kind() == reflect.Struct {
		example = FieldsOf(section)[0].Key
	}
	return fmt.Sprintf("Write {%s: VALUE}, or each key on an indented line, with a space after its colon.", example)
}

// List reads the good items of a sequence.
func (r *Reader) List(node *yaml.Node, key string, choices []string, into reflect.Value) {
	into.Set(reflect.MakeSlice(into.Type(), 0, len(node.Content)))
	for _, item := range node.Content {
		value, itemKey := reflect.New(into.Type().Elem()).Elem(), Indexed(key, into.Len())
		if r.Decode(Entry{Line: item.Line, Value: Target(item)}, itemKey, choices, value); r.Lines[itemKey] > 0 {
			into.Set(reflect.Append(into, value))
		}
	}
}

// Indexed returns the key of a list's item.
func Indexed(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

// Truths holds the words that YAML readers take for booleans.
var Truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (r *Reader) scalar(e Entry, key string, choices []string, into reflect.Value) bool {
	text, ok := r.Text(e, key, into.Type() == reflect.TypeFor[Secret]())
	if !ok {
		return false
	}
	var fault, hint string
	switch into := into.Addr().Interface().(type) {
	case *bool:
		if *into, ok = Truths[strings.ToLower(text)]; !ok {
			fault, hint = "is neither true nor false", "Write one of them."
		}
	case *Port:
		number, err := strconv.ParseUint(text, 10, 16)
		if *into = Port(number); err != nil || strings.HasPrefix(text, "0") {
			fault, hint = "is no port", "Write a number from 1 to 65535."
		}
	case *Count:
		number, err := strconv.ParseUint(text, 10, 16)
		if *into = Count(number); err != nil {
			fault, hint = "is no count", "Write a whole number from 0 to 65535."
		}
	case *time.Duration:
		if *into, _ = time.ParseDuration(text); *into <= 0 {
			fault, hint = "is no length of time", "Write a positive number with its unit, such as 90s or 10m."
		}
	case *Path:
		*into = Path(r.Resolve(text))
	case *Secret:
		*into = Secret(text)
	case *string:
		if len(choices) == 0 || slices.Contains(choices, text) {
			*into = text
		} else if fault, hint = "has an unknown value", "Write "+strings.Join(choices, " or ")+"."; finding.Nearest(text, choices) != "" {
			hint = fmt.Sprintf("Did you mean %s?", finding.Nearest(text, choices))
		}
	}
	if fault != "" {
		r.Reject(e.Line, Label(key)+" "+fault, hint)
	}
	return fault == ""
}

// Text returns a scalar as it is written, so that 1.30 stays 1.30, with ${VAR} filled in.
func (r *Reader) Text(e Entry, key string, hidden bool) (string, bool) {
	node, name := e.Value, Label(key)
	switch {
	case node.Kind != yaml.ScalarNode:
		r.Reject(e.Line, name+" must be a single value", singleHint)
		return "", false
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"), node.Tag == "!!binary":
		r.Reject(e.Line, name+" has a YAML tag", "Quote a value that starts with !. A !vault value is allowed only under vars or values.")
		return "", false
	case IsNull(node):
		r.Reject(e.Line, name+" has no value", "Give it one, or remove the key. Quote a value that starts with #.")
		return "", false
	}
	text, ok := r.Expand(node, hidden)
	if hidden {
		r.Written[key] = node.Value
		if redact.IsSecretName(key) {
			r.Hide(text)
		}
		return text, ok
	}
	// A variable from a file with CR LF line ends carries the CR.
	if text = strings.TrimSpace(text); ok && (text == "" || strings.ContainsAny(text, "\r\n") || strings.Contains(text, "PRIVATE KEY")) {
		r.Reject(e.Line, name+" is empty, or more than one line",
			"Give it one line of text. For a key or a certificate, that is the path of its file.")
		return "", false
	}
	return text, ok
}

var climb = regexp.MustCompile(`^(\.\./)*`)

// Resolve makes a path absolute, from Dir.
func (r *Reader) Resolve(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	resolved := filepath.Join(r.Dir, name)
	r.Relative[resolved] = filepath.Join(r.Dir, climb.FindString(filepath.Clean(name)+"/"))
	return resolved
}
