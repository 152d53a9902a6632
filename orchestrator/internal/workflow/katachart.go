package workflow

import (
	"fmt"
	"os"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/redact"
)

// checkKataChart reports a chart that the user has named and that no run could fetch.
func checkKataChart(chart string) (found finding.Findings) {
	const hint = "Give oci://REGISTRY/NAME, the URL of an archive, or the path of a chart."
	part := addon.Part{Chart: chart}
	if _, err := os.Stat(chart); chart != "" && part.Local() && err != nil {
		found.Refuse("kata-chart", fmt.Sprintf("Kata's chart is missing: %v", err), hint)
	} else if !part.Local() && !part.IsURL() && !part.IsOCI() {
		found.Refuse("kata-chart", fmt.Sprintf("%q is no source of Kata's chart", redact.URL(chart)), hint)
	}
	return found
}
