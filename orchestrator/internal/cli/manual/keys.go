package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/config/poolfile"
)

func keysPage() (string, error) {
	text, err := clusterfile.Schema()
	if err != nil {
		return "", err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return "", err
	}
	return page("Keys of cluster.yaml", "[Describing a cluster](../guides/cluster-yaml.md) explains the file. A flag overrides its variable, and both override the key.") +
		header("Key", "Value", "Meaning", "Flag, variable") + keyRows("", &schema), nil
}

func keyRows(parent string, section *jsonschema.Schema) (rows string) {
	for pair := section.Properties.Oldest(); pair != nil; pair = pair.Next() {
		key, value := parent+pair.Key, valueOf(pair.Value)
		if slices.Contains(section.Required, pair.Key) {
			value += "; required"
		}
		meaning, sources := pair.Value.Description, []string{}
		if i := slices.IndexFunc(config.Settings, func(s config.Setting) bool { return s.Key == key }); i >= 0 {
			setting := config.Settings[i]
			if setting.Flag != "" {
				sources = append(sources, code("--"+setting.Flag))
			} else if setting.Default != nil {
				meaning += fmt.Sprintf(" The default is %v.", setting.Default)
			}
			if setting.Variable != "" {
				sources = append(sources, code(setting.Variable))
			}
		}
		rows += row(code(key), value, escape(meaning), strings.Join(sources, ", ")) + keyRows(key+".", pair.Value)
		if item := pair.Value.Items; item != nil {
			for _, form := range append([]*jsonschema.Schema{item}, item.AnyOf...) {
				rows += keyRows(key+"[].", form)
			}
		}
	}
	return rows
}

func valueOf(s *jsonschema.Schema) string {
	var forms []string
	for _, choice := range s.Enum {
		forms = append(forms, fmt.Sprintf("`%v`", choice))
	}
	for _, form := range s.AnyOf {
		// ${VAR} may stand anywhere.
		if !strings.HasPrefix(form.Pattern, `\$`) {
			forms = append(forms, valueOf(form))
		}
	}
	switch {
	case len(forms) > 0:
		return strings.Join(forms, " or ")
	case s.Items != nil:
		return "list of " + valueOf(s.Items)
	case s.Type == "object":
		return "map"
	default:
		return s.Type
	}
}

func addonKeysPage() string {
	return page("Keys of addon.yaml", "[Writing an addon](../guides/write-an-addon.md) has examples. An unknown key is an error.") +
		header("Key", "Meaning") + taggedRows("", reflect.TypeFor[addon.Descriptor](), map[reflect.Type]bool{})
}

func poolKeysPage() string {
	return page("Keys of a pool's file", "[Pools](../guides/pools.md) has an example. Paths are relative to the file.") +
		header("Key", "Meaning") + taggedRows("", poolfile.Format, map[reflect.Type]bool{})
}

// taggedRows lists the fields that have a tag named doc. A type's fields appear only where it is first used.
func taggedRows(parent string, section reflect.Type, listed map[reflect.Type]bool) (rows string) {
	if section.Kind() != reflect.Struct || listed[section] {
		return ""
	}
	listed[section] = true
	for field := range section.Fields() {
		name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ",")
		if meaning := field.Tag.Get("doc"); meaning != "" {
			rows += row(code(parent+name), escape(meaning))
			if field.Type.Kind() == reflect.Slice {
				rows += taggedRows(parent+name+"[].", field.Type.Elem(), listed)
			} else {
				rows += taggedRows(parent+name+".", field.Type, listed)
			}
		}
	}
	return rows
}
