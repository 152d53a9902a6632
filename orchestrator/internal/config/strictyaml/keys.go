package strictyaml

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// Field is a key of a section.
type Field struct {
	reflect.StructField
	Key      string
	required bool
	choices  []string
}

// FieldsOf returns a struct's keys, from its tags json and jsonschema.
func FieldsOf(section reflect.Type) []Field {
	var fields []Field
	for _, member := range reflect.VisibleFields(section) {
		if member.Anonymous {
			continue
		}
		key, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		f := Field{StructField: member, Key: key, required: options == ""}
		if enum := member.Tag.Get("jsonschema"); enum != "" {
			f.choices = strings.Split(strings.ReplaceAll(enum, "enum=", ""), ",")
		}
		fields = append(fields, f)
	}
	return fields
}

// KeysUnder lists a struct's keys, each section before its own.
func KeysUnder(section reflect.Type, parent string) []string {
	for section.Kind() == reflect.Pointer || section.Kind() == reflect.Slice {
		section = section.Elem()
	}
	if section.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, f := range FieldsOf(section) {
		key := Join(parent, f.Key)
		keys = append(append(keys, key), KeysUnder(f.Type, key)...)
	}
	return keys
}

// Join returns the full key.
func Join(parent, key string) string { return strings.TrimPrefix(parent+"."+key, ".") }

// hintAtUnknown tells a misspelt key from a misplaced one, and from a variable.
func (r *Reader) hintAtUnknown(key string, fields []Field) string {
	known := keysOf(fields)
	elsewhere := slices.DeleteFunc(r.Keys(), func(full string) bool { return full != key && !strings.HasSuffix(full, "."+key) })
	choose := "The keys here are " + strings.Join(known, ", ") + "."
	switch nearest := finding.Nearest(key, known); {
	case slices.Contains(elsewhere, key) && strings.Contains(key, "."):
		return "Write each part of it on a line of its own, indented under the one before."
	case nearest != "":
		return fmt.Sprintf("Did you mean %s?", nearest)
	case slices.Contains(elsewhere, key):
		return "It belongs at the top level: check its indentation."
	case len(elsewhere) > 0:
		return fmt.Sprintf("Did you mean %s? Check its indentation. %s", strings.Join(elsewhere, " or "), choose)
	case strings.Contains(key, "_"):
		return "A variable goes under kubespray.vars, a host's vars or an addon's values. " + choose
	default:
		return choose
	}
}

func keysOf(fields []Field) (keys []string) {
	for _, f := range fields {
		keys = append(keys, f.Key)
	}
	return keys
}
