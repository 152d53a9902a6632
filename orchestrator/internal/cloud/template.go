package cloud

import (
	"encoding/json"
	"errors"
	"strings"
	"text/template"
)

// objection is what a template's fail says.
type objection string

func (o objection) Error() string { return string(o) }

// iniText escapes as gcfg reads it, which all the clouds' INI files go through.
var iniText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

var functions = template.FuncMap{
	"ini": func(text string) string { return `"` + iniText.Replace(text) + `"` },
	// A JSON string is one in YAML too.
	"json": func(text string) (string, error) {
		quoted, err := json.Marshal(text)
		return string(quoted), err
	},
	"fail": func(why string) (string, error) { return "", objection(why) },
}

// fill refuses a name that data lacks. That is what keeps secrets out of Helm's values.
func fill(text string, data map[string]string) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	var filled strings.Builder
	parsed, err := template.New("").Funcs(functions).Option("missingkey=error").Parse(text)
	if err == nil {
		err = parsed.Execute(&filled, data)
	}
	if said, ok := errors.AsType[objection](err); ok {
		return "", said
	}
	return filled.String(), err
}
