package report

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"kud/orchestrator/internal/event"
)

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#!$@]")

// plain keeps text from being read as Markdown, and on one line.
func plain(text string) string {
	const longest = 500
	return markup.ReplaceAllString(fmt.Sprintf("%.*s", longest, strings.Join(strings.Fields(text), " ")), `\$0`)
}

// Summary returns the run as Markdown, for GitHub Actions.
func (r *Run) Summary() []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "### kud: %s: %s\n\n", plain(r.Cluster), r.ended.Status)
	if len(r.steps) > 0 {
		text.WriteString("| Step | Result | Time | Note |\n|---|---|---|---|\n")
		for _, e := range r.steps {
			result := string(e.Status)
			if e.Status == event.Failed {
				result = "**fail**"
			}
			fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", plain(e.Step), result, time.Duration(e.Seconds*float64(time.Second)).Round(time.Second), plain(e.Message))
		}
		text.WriteString("\n")
	}
	for _, finding := range r.ended.Findings {
		fmt.Fprintf(&text, "- %s\n", plain(finding.String()))
	}
	if failure := r.ended.Failure; failure != nil && failure.Cause != "" {
		fmt.Fprintf(&text, "Likely cause: %s\n", plain(failure.Cause+" "+failure.Fix))
	}
	return []byte(text.String() + "\n")
}
