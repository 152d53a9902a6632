package files

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

const (
	labelWord = `[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?`
	labelName = `([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?` + labelWord
)

var (
	labelKey   = regexp.MustCompile(`^` + labelName + `$`)
	labelValue = regexp.MustCompile(`^(` + labelWord + `)?$`)
	// kubespray hands taints to kubectl, for which a hyphen at the end removes one.
	taints = regexp.MustCompile(`^(\s*["']?` + labelName +
		`((=(` + labelWord + `)?)?:(NoSchedule|PreferNoSchedule|NoExecute)-?|-)["']?(\s+|$))+$`)
)

func checkLabelsAndTaints(h *rule.Host) {
	labels := h.Own("node_labels")
	if labels.Filled() && labels.Kind() != hostvars.Map {
		h.Report(rule.Doubtful, "node_labels", "node_labels is "+labels.Kind()+", so kubespray passes over it",
			"Write a map of names and values.")
	}
	for _, key := range slices.Sorted(maps.Keys(labels.Entries())) {
		text, known := labels.Field(key).Text()
		// kubectl's command line drops a pair of quotes.
		if hostvars.Of(key).Known() && (!labelKey.MatchString(key) || (known && !labelValue.MatchString(unquoted(text)))) {
			h.Report(rule.Fatal, "node_labels",
				fmt.Sprintf("the label %q in node_labels has a name or a value that Kubernetes refuses", key),
				"Use up to 63 letters, digits, hyphens, underscores and dots for each. A name may follow a DNS name and a slash.")
		}
	}
	list := h.Own("node_taints")
	if list.Filled() && list.Kind() != hostvars.List {
		h.Report(rule.Doubtful, "node_taints", "node_taints is "+list.Kind()+", so kubespray passes over it", "Write a list.")
	}
	for _, taint := range list.Items() {
		if text, _ := taint.Text(); taint.Filled() && !taints.MatchString(text) {
			h.Report(rule.Fatal, "node_taints", fmt.Sprintf("node_taints holds %s, which is no taint", taint),
				"Write KEY=VALUE:EFFECT or KEY:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute.")
		}
	}
}

func unquoted(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}
