package clusterfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
)

// format returns the whole of kud/v1 as one struct: the rows of config.Settings, and the keys of document among them.
// The decoder, the schema and `kud init` all read it.
func format() reflect.Type { return sectionType("", reflect.TypeFor[document]()) }

// Keys lists the format's keys, such as "kata.version", each section before its own.
func Keys() []string { return strictyaml.KeysUnder(format(), "") }

func sectionType(section string, own reflect.Type) reflect.Type {
	var members []reflect.StructField
	index := func(key string) int {
		return slices.IndexFunc(members, func(m reflect.StructField) bool { return m.Name == memberName(key) })
	}
	declared := strictyaml.FieldsOf(own)
	for _, s := range config.Settings {
		key := s.Key[strings.LastIndex(s.Key, ".")+1:]
		if strictyaml.Join(section, key) != s.Key {
			continue
		}
		member := reflect.StructField{Name: memberName(key), Type: reflect.TypeFor[struct{}](), Tag: tagOf(s, key)}
		i := slices.IndexFunc(declared, func(f strictyaml.Field) bool { return f.Key == key })
		if i >= 0 {
			member.Type = declared[i].Type
		}
		if s.Field == nil {
			member.Type = sectionType(s.Key, member.Type)
		} else if i < 0 {
			member.Type = typeInFile(s)
		}
		members = append(members, member)
	}
	previous := ""
	for _, f := range declared {
		if after := f.Tag.Get("after"); after != "" {
			previous = after
		}
		if index(f.Key) < 0 {
			members = slices.Insert(members, index(previous)+1, reflect.StructField{Name: memberName(f.Key), Type: f.Type, Tag: f.Tag})
		}
		previous = f.Key
	}
	return reflect.StructOf(members)
}

// memberName makes an exported name of a key.
func memberName(key string) string { return "Key" + key }

func tagOf(s config.Setting, key string) reflect.StructTag {
	tag := fmt.Sprintf(`json:"%s,omitempty" jsonschema_description:%q`, key, s.Doc)
	if len(s.Choices) > 0 {
		tag += fmt.Sprintf(` jsonschema:"enum=%s"`, strings.Join(s.Choices, ",enum="))
	}
	return reflect.StructTag(tag)
}

func typeInFile(s config.Setting) reflect.Type {
	field := reflect.TypeOf(s.Field(&config.Config{})).Elem()
	text, special := map[config.Form]reflect.Type{config.Path: reflect.TypeFor[path](), config.Secret: reflect.TypeFor[secret]()}[s.Form]
	switch {
	case field.Kind() == reflect.Int:
		return reflect.TypeFor[strictyaml.Count]()
	case !special:
		return field
	case field.Kind() == reflect.Slice:
		return reflect.SliceOf(text)
	default:
		return text
	}
}

// valueAt returns a key's value in a decoded format.
func valueAt(whole reflect.Value, key string) reflect.Value {
	for part := range strings.SplitSeq(key, ".") {
		whole = whole.FieldByName(memberName(part))
	}
	return whole
}

// assign copies a part of a decoded format into a document or a field of Config.
func assign(into, from reflect.Value) {
	switch {
	case from.CanConvert(into.Type()):
		into.Set(from.Convert(into.Type()))
	case into.Kind() == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			assign(into.Index(i), from.Index(i))
		}
	default:
		for _, f := range strictyaml.FieldsOf(into.Type()) {
			assign(into.FieldByIndex(f.Index), valueAt(from, f.Key))
		}
	}
}
