package settings

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/plan"
)

// Again gives the command that resumes this one, unless its -e could show a secret.
// What was forced stays forced, but only from the step that failed.
func Again(line []string, flags *pflag.FlagSet) func(step string) string {
	extra, _ := flags.GetStringArray("extra-vars")
	return func(step string) string {
		if slices.ContainsFunc(extra, func(arg string) bool { return !strings.HasPrefix(arg, "@") }) {
			return "the same command again"
		}
		var kept []string
		for i, arg := range line {
			if name, _, _ := strings.Cut(arg, "="); name != "--force" && name != "--from" && (i == 0 || line[i-1] != "--from") {
				kept = append(kept, arg)
			}
		}
		if len(kept) == len(line) || flags.Changed("only") || !plan.SpecOf(step).Resumable {
			return shellescape.QuoteCommand(line)
		}
		return shellescape.QuoteCommand(append(kept, "--from", step))
	}
}
