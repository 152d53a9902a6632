package config

import (
	"fmt"
	"slices"

	"kud/orchestrator/internal/check"
)

// Waived reports whether --skip-check names the check.
func (c *Config) Waived(name string) bool { return slices.Contains(c.SkipChecks, name) }

// ValidateSkipChecks rejects a name that would skip nothing.
func (c *Config) ValidateSkipChecks() (found check.Findings) {
	const key = "skipChecks"
	where := map[string]string{FromFlag: "--skip-check", FromEnvironment: "KUD_SKIP_CHECKS", FromFile: key}[c.Source(key)]
	for _, name := range c.SkipChecks {
		if slices.Contains(check.Names, name) {
			continue
		}
		hint := "A finding ends with the name of its check, in brackets."
		if nearest := check.Nearest(name, check.Names); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s?", nearest)
		}
		finding := check.Finding{
			Check: "skip-check", Severity: check.Error, Final: true,
			Message: fmt.Sprintf("%s: there is no check %q", where, name), Hint: hint,
		}
		if line := c.File.Lines[key+"/"+name]; line > 0 {
			finding.File, finding.Line = c.File.Path, line
		}
		found = append(found, finding)
	}
	return found
}
