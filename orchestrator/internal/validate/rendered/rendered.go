// Package rendered judges what came of kubespray's templates, and traces each fault to a variable of the user's.
package rendered

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/render"
)

// Flaw is what is wrong with a file. The zero value is none.
type Flaw struct {
	Reason string
	// Tolerated is set when the file's reader would go on.
	Tolerated bool
	// FromNode is set when the file's real reader has said so, which is worth a warning even without a variable to blame.
	FromNode bool
}

// Validator returns a flaw for each file, in their order.
type Validator func([]render.File) []Flaw

// Judge holds what decides a finding's severity.
type Judge struct {
	Release kubespray.Release
	// Lenient leaves as errors only the faults that would surely fail the run.
	Lenient bool
}

// severity is for a fault that is certain to fail the run, or else would leave a broken cluster.
func (j Judge) severity(isCertain bool) finding.Severity {
	if !j.Release.Known() || (j.Lenient && !isCertain) {
		return finding.Warning
	}
	return finding.Error
}

// Faults words those of a report.
func (j Judge) Faults(report *render.Report) (found finding.Findings) {
	for _, fault := range report.Faults {
		found = append(found, findingOf(fault, j.severity(fault.Kind != render.TextAsList)))
	}
	facts := j.Release.Facts()
	for _, fault := range report.Undefined {
		// A role that this cluster does not use may define the name.
		if !facts.Reads(fault.Detail) && !slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Variable == fault.Variable }) {
			fault.Kind = render.UndefinedName
			found = append(found, findingOf(fault, finding.Warning))
		}
	}
	return found
}

func findingOf(fault render.Fault, severity finding.Severity) finding.Finding {
	f := finding.Finding{Check: "template", Severity: severity, Variable: fault.Variable, Host: fault.Host}
	if f.Message, f.Hint = describe(fault); fault.Kind == render.UndefinedName {
		f.Check = "undefined-name"
	}
	return f
}

func describe(fault render.Fault) (message, hint string) {
	name, task := fault.Variable, fmt.Sprintf("The task is %q, at %s.", fault.Task, fault.Place)
	switch {
	case fault.Kind == render.UndefinedName && fault.Detail == "":
		return fmt.Sprintf("the template of %s gives no value on %s", name, fault.Host), "Add what it looks up for that host."
	case fault.Kind == render.UndefinedName:
		return fmt.Sprintf("%s refers to %s, which is not defined", name, fault.Detail),
			fmt.Sprintf("Define %s, or correct the name.", fault.Detail)
	case fault.Kind == render.Refusal:
		return fmt.Sprintf("kubespray would stop at one of its own checks with this %s", name), "Correct it. " + task
	case fault.Kind == render.TextAsList:
		return fmt.Sprintf("%s has text where kubespray needs a list, and would be taken apart into characters", name),
			"Write the items in brackets. " + task
	case fault.Kind == render.Needs && fault.Actual != "empty":
		return fmt.Sprintf("with this %s, kubespray needs %s, which is not defined", name, fault.Detail),
			fmt.Sprintf("Set %s. %s", fault.Detail, task)
	case fault.Actual == "empty":
		return fmt.Sprintf("%s has no value, and kubespray would fail on that", name),
			fmt.Sprintf("Give it %s, or remove its line. %s", cmp.Or(fault.Usual, "a value"), task)
	case fault.Actual != "" && fault.Usual != "" && fault.Actual != fault.Usual:
		return fmt.Sprintf("%s is %s, and kubespray would fail on that", name, fault.Actual),
			fmt.Sprintf("Give it %s. %s", fault.Usual, task)
	default:
		return fmt.Sprintf("kubespray would fail with this %s: %s", name, cmp.Or(fault.Detail, "a template cannot be rendered")),
			"Compare it with kubespray's sample inventory. " + task
	}
}

// Files validates those of a report. renderAgain is for the variants of the ones with a flaw.
func (j Judge) Files(
	files []render.File, renderAgain func(...render.FileID) (*render.Report, error), validators ...Validator,
) (found finding.Findings, err error) {
	for _, validate := range validators {
		var doubted []render.FileID
		flaws := map[render.FileID]Flaw{}
		for i, flaw := range validate(files) {
			// Most hosts have the same files.
			if id := files[i].FileID; flaw.Reason != "" && !slices.ContainsFunc(doubted, func(other render.FileID) bool {
				return other.Name == id.Name && flaws[other] == flaw
			}) {
				doubted, flaws[id] = append(doubted, id), flaw
			}
		}
		if len(doubted) == 0 {
			continue
		}
		again, err := renderAgain(doubted...)
		if err != nil {
			return found, err
		}
		for _, file := range again.Files {
			if flaw, has := flaws[file.FileID]; has {
				found = j.addFlaw(found, file, flaw, culprit(file, flaw, validate))
			}
		}
	}
	return found, nil
}

func (j Judge) addFlaw(found finding.Findings, file render.File, flaw Flaw, variable string) finding.Findings {
	what := fmt.Sprintf("the manifest of %q", file.Name)
	if file.Path != "" {
		what = path.Base(file.Path)
	}
	f := finding.Finding{
		Check: "rendered-file", Severity: j.severity(false), Variable: variable, Host: file.Host,
		Message: fmt.Sprintf("with this %s, kubespray would write %s wrongly: %s", variable, what, flaw.Reason),
		Hint:    "Compare it with kubespray's sample inventory.",
	}
	switch {
	case variable == "" && file.Provisional && !flaw.FromNode:
		return found // a placeholder may be to blame
	case variable == "":
		f.Severity, f.Host = finding.Warning, ""
		f.Message, f.Hint = fmt.Sprintf("kubespray would write %s wrongly on %s: %s", what, file.Host, flaw.Reason), "No single variable is the cause."
	case slices.ContainsFunc(found, func(other finding.Finding) bool { return other.Variable == variable }):
		return found
	case flaw.Tolerated:
		f.Severity = finding.Warning
	}
	return append(found, f)
}

var number = regexp.MustCompile(`\d+`)

// culprit returns the variable without which the file is whole or, failing that, has another flaw than this one.
func culprit(file render.File, flaw Flaw, validate Validator) string {
	variants := make([]render.File, len(file.Without))
	for i, variant := range file.Without {
		variants[i] = render.File{FileID: file.FileID, Path: file.Path, Content: variant.Content}
	}
	flaws := validate(variants)
	i := slices.Index(flaws, Flaw{})
	if i < 0 {
		// Any variable can move the flaw to another line.
		i = slices.IndexFunc(flaws, func(other Flaw) bool {
			return number.ReplaceAllString(other.Reason, "") != number.ReplaceAllString(flaw.Reason, "")
		})
	}
	if i < 0 {
		return ""
	}
	return file.Without[i].Variable
}
