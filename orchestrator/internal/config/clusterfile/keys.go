package clusterfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// field is a key of a section.
type field struct {
	reflect.StructField
	key      string
	required bool
	choices  []string
}

func fieldsOf(section reflect.Type) []field {
	var fields []field
	for _, member := range reflect.VisibleFields(section) {
		if member.Anonymous {
			continue
		}
		key, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		f := field{StructField: member, key: key, required: options == ""}
		if enum := member.Tag.Get("jsonschema"); enum != "" {
			f.choices = strings.Split(strings.ReplaceAll(enum, "enum=", ""), ",")
		}
		fields = append(fields, f)
	}
	return fields
}

func keysUnder(section reflect.Type, parent string) []string {
	for section.Kind() == reflect.Pointer || section.Kind() == reflect.Slice {
		section = section.Elem()
	}
	if section.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, f := range fieldsOf(section) {
		key := join(parent, f.key)
		keys = append(append(keys, key), keysUnder(f.Type, key)...)
	}
	return keys
}

func join(parent, key string) string { return strings.TrimPrefix(parent+"."+key, ".") }

// hintAtUnknown tells a misspelt key from a misplaced one, and from a variable.
func hintAtUnknown(key string, fields []field) string {
	var known []string
	for _, f := range fields {
		known = append(known, f.key)
	}
	elsewhere := slices.DeleteFunc(Keys(), func(full string) bool { return full != key && !strings.HasSuffix(full, "."+key) })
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
