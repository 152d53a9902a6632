package strictyaml

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/redact"
)

// Reference matches ${VAR}, the escape $${, and a ${ that is neither.
var Reference = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w*})?`)

// Expand fills in ${VAR}. It works on the parsed value, so that no variable can add YAML.
func (r *Reader) Expand(node *yaml.Node, hidden bool) (text string, ok bool) {
	if ok = true; r.Literal {
		return node.Value, true
	}
	return Reference.ReplaceAllStringFunc(node.Value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name := strings.Trim(match, "${}")
		value, set := os.LookupEnv(name)
		r.References[name] = r.References[name] || hidden
		switch {
		case name == "":
			r.Reject(node.Line, "a ${ is not followed by a variable's name and }",
				"Write ${NAME}, which takes no default, or $${ for the two signs themselves.")
		case !set:
			r.Reject(node.Line, fmt.Sprintf("the environment variable %s is not set", name),
				fmt.Sprintf("Export it, or write $${%s} to keep the text.", name))
		case !utf8.ValidString(value):
			r.Reject(node.Line, fmt.Sprintf("the environment variable %s is no UTF-8 text", name), "Encode it, for example in base64.")
		case hidden:
			r.Hide(value)
			return value
		default:
			r.Open[value] = true
			return value
		}
		ok = false
		return ""
	}), ok
}

// HasReference reports whether text holds a ${VAR}.
func HasReference(text string) bool {
	return slices.ContainsFunc(Reference.FindAllString(text, -1), func(match string) bool { return match != "$${" })
}

// Hide notes a secret, and each of its lines: logs are masked line by line.
func (r *Reader) Hide(value string) {
	for _, part := range append(strings.Split(value, "\n"), value) {
		if part = strings.TrimSpace(part); part != "" {
			r.Secrets[part] = true
		}
	}
}

// HoldsSecret reports whether a key of a mapping is named like a secret.
func HoldsSecret(mapping []Entry, key string) bool {
	return redact.IsSecretName(redact.NameOf(key, func(key string) string {
		if i := slices.IndexFunc(mapping, func(e Entry) bool { return e.Key == key }); i >= 0 {
			return mapping[i].Value.Value
		}
		return ""
	}))
}
