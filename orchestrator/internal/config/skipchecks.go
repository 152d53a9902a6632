package config

import (
	"fmt"
	"slices"

	"kud/orchestrator/internal/finding"
)

// Waived reports whether --skip-check names the check.
func (c *Config) Waived(name string) bool { return slices.Contains(c.SkipChecks, name) }

// ValidateSkipChecks rejects a name that would skip nothing.
func (c *Config) ValidateSkipChecks() (found finding.Findings) {
	const key = "skipChecks"
	where := map[string]string{FromFlag: "--skip-check", FromEnvironment: "KUD_SKIP_CHECKS", FromFile: key}[c.Source(key)]
	for _, name := range c.SkipChecks {
		if slices.Contains(finding.Names(), name) {
			continue
		}
		hint := "A finding ends with the name of its check, in brackets."
		if nearest := finding.Nearest(name, finding.Names()); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s?", nearest)
		}
		problem := finding.Finding{
			Check: "skip-check", Severity: finding.Error, Final: true,
			Message: fmt.Sprintf("%s: there is no check %q", where, name), Hint: hint,
		}
		if line := c.File.Lines[key+"/"+name]; line > 0 {
			problem.File, problem.Line = c.File.Path, line
		}
		found = append(found, problem)
	}
	return found
}
