package config

import (
	"reflect"
	"slices"
	"time"
)

// Setting is one thing that a flag, an environment variable or a key of cluster.yaml can give, in that order of precedence.
// A row with only Key and Doc describes a section of cluster.yaml, and comes before the rows in it.
type Setting struct {
	// Key is the setting's name everywhere else, such as "kata.version". Flag, Short and Variable may be empty.
	Key, Flag, Short, Variable string
	// Field returns a pointer to a string, bool, *bool, int, time.Duration or []string.
	Field func(*Config) any
	// Default has the field's type. It is a bool for a *bool, where it is only shown in --help.
	Default any
	Form    Form
	// Choices are the values that cluster.yaml may give.
	Choices []string
	// Doc describes the key, as a sentence. Usage describes the flag, with the name of its value in backquotes.
	Doc, Usage string
	// Checks names the checks whose findings get this key's line.
	Checks []string
}

// Form says how a setting's text is read.
type Form int

// The forms.
const (
	// Text is taken as it is. On the command line, a list is split at commas and white space.
	Text Form = iota
	// Path is made absolute, from the working folder or from that of cluster.yaml.
	Path
	// Secret is text in which ${VAR} stands for something that must not be shown.
	Secret
	// Repeated is a list that takes one flag for each item.
	Repeated
)

// None drops a stored setting that an empty value would keep: a mirror, the schedule of backups, or their encryption.
const None = "none"

// Rows returns the settings, without the sections.
func Rows() []Setting {
	return slices.DeleteFunc(slices.Clone(Settings), func(s Setting) bool { return s.Field == nil })
}

// Settings returns the value of each setting by its key, as a plan and cluster.yaml show it.
func (c *Config) Settings() map[string]any {
	values := map[string]any{}
	for _, s := range Rows() {
		switch field := s.Field(c).(type) {
		case *time.Duration:
			values[s.Key] = field.String()
		case **bool:
			values[s.Key] = *field != nil && **field
		default:
			values[s.Key] = reflect.ValueOf(field).Elem().Interface()
		}
	}
	return values
}
