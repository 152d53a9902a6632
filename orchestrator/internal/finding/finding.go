// Package finding holds what kud finds wrong with its input.
package finding

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Severity says whether a finding stops a run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Notice  Severity = "notice"
)

// GroupPrefix starts the Variable of a finding that is about a group.
const GroupPrefix = "groups."

// Finding is one result of a named check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
	// File and Line say where the fault is written, when that is known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Variable and Host say what the finding is about, so that its place can be looked up.
	Variable string `json:"variable,omitempty"`
	Host     string `json:"host,omitempty"`
	// Final marks an error that --skip-check cannot waive: no run could follow.
	Final bool `json:"-"`
	// Foreseen marks what kubespray would meet if it ran. A running cluster that has lived with it gets only a warning.
	Foreseen bool `json:"-"`
	// Repeated marks one that asks nothing of the user, and that the last apply has shown.
	Repeated bool `json:"-"`
}

func (f Finding) String() string {
	text := fmt.Sprintf("%s [%s]", f.Message, f.Check)
	if f.Line > 0 {
		text = fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
	} else if f.File != "" {
		text = f.File + ": " + text
	}
	if f.Hint != "" {
		text += "\n  " + f.Hint
	}
	return text
}

// Names reports whether it is about a variable, or tells the user of it. A fault may lie between two.
func (f Finding) Names(variable string) bool {
	words := strings.FieldsFunc(f.Message+" "+f.Hint, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return f.Variable == variable || slices.Contains(words, variable)
}

// Findings is a list of findings.
type Findings []Finding

// Refuse adds an error that cannot be waived.
func (fs *Findings) Refuse(check, message, hint string) {
	*fs = append(*fs, Finding{Check: check, Severity: Error, Message: message, Hint: hint, Final: true})
}

// Add adds a finding.
func (fs *Findings) Add(severity Severity, check, message, hint string) {
	*fs = append(*fs, Finding{Check: check, Severity: severity, Message: message, Hint: hint})
}

const waived = "This is only a warning because of --skip-check."

// IsWaived reports whether it would be an error without --skip-check.
func (f Finding) IsWaived() bool { return f.Hint == waived }

// Waive turns the errors of the named checks into warnings.
func (fs Findings) Waive(checks []string) {
	for i, f := range fs {
		if f.Severity == Error && !f.Final && slices.Contains(checks, f.Check) {
			fs[i].Severity, fs[i].Hint = Warning, waived
		}
	}
}

// Certain returns those that are not just foreseen.
func (fs Findings) Certain() Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Foreseen })
}

// Masked returns a copy without secrets.
func (fs Findings) Masked(mask func(string) string) Findings {
	masked := slices.Clone(fs)
	for i, f := range masked {
		masked[i].Message, masked[i].Hint = mask(f.Message), mask(f.Hint)
	}
	return masked
}

// Err returns the errors among the findings as a Refusal, or nil.
func (fs Findings) Err() error {
	errs := slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Severity != Error })
	if len(errs) == 0 {
		return nil
	}
	return Refusal(errs)
}

// Refusal is the error of bad input. No node was changed.
type Refusal []Finding

// Refuse returns a refusal of one finding.
func Refuse(check, message, hint string) error {
	var fs Findings
	fs.Refuse(check, message, hint)
	return fs.Err()
}

func (r Refusal) Error() string {
	lines := make([]string, len(r))
	for i, f := range r {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// AddOnHost adds a finding that is about a host, or about several of which it is the first.
func (fs *Findings) AddOnHost(host string, severity Severity, check, message, hint string) {
	fs.Add(severity, check, message, hint)
	(*fs)[len(*fs)-1].Host = host
}

// About names the variable that the last finding is about, so that its file and line can be looked up.
func (fs *Findings) About(variable string) { (*fs)[len(*fs)-1].Variable = variable }
