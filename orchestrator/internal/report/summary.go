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
	if r.ended.Status == event.Failed && len(r.ended.Findings) == 0 && r.ended.Failure == nil && len(r.ended.FailedTests) == 0 {
		fmt.Fprintf(&text, "%s\n\n", plain(r.ended.Message)) // nothing above says why
	}
	for _, e := range r.steps {
		if e.Failure != nil && e.Failure.Cause != "" {
			fmt.Fprintf(&text, "Likely cause: %s\n\n", plain(e.Step+": "+e.Failure.Cause+" "+e.Failure.Fix))
		}
	}
	return []byte(text.String() + "\n")
}
