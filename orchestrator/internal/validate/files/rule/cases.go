package rule

import (
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// Case is a row in a table of faults.
type Case struct {
	found                   bool
	grade                   Grade
	variable, message, hint string
}

// If returns the fault that a condition shows.
func If(found bool, g Grade, variable, message, hint string) Case {
	return Case{found, g, variable, message, hint}
}

// ReportCases records those that were found.
func (h *Host) ReportCases(cases ...Case) {
	for _, c := range cases {
		if c.found {
			h.Report(c.grade, c.variable, c.message, c.hint)
		}
	}
}

// ListedIn returns the words of a list that kubespray joins with commas, and whether kud knows them all.
func ListedIn(list Value) (words []string, complete bool) {
	complete = list.Off() || list.Kind() == hostvars.List
	for _, item := range list.Items() {
		if text, known := item.Text(); known {
			words = append(words, Split(text)...)
		} else {
			complete = false
		}
	}
	return words, complete
}

// Split returns the words between commas.
func Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// MayHave reports whether a map has a key, or is one that kud cannot look into.
func MayHave(v Value, key string) bool { return v.Opaque || v.Field(key).Defined }
