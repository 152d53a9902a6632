package kata

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/driver/helm"
)

func TestAReleaseKeepsItsMode(t *testing.T) {
	type values = map[string]any
	jobs, daemonSets, modeless := &helm.Chart{Values: values{modeKey: "job"}}, &helm.Chart{Values: values{modeKey: "daemonset"}}, &helm.Chart{}
	for name, c := range map[string]struct {
		in               Installation
		chart, installed *helm.Chart
		last             values
		want             string
	}{
		"a first installation takes the chart's": {chart: jobs, want: "job"},
		"unless the nodes need the DaemonSet":    {in: Installation{NeedsDaemonSet: true}, chart: jobs, want: "daemonset"},
		"the user has the last word":             {in: Installation{NeedsDaemonSet: true, UserValues: values{modeKey: "job"}}, chart: daemonSets, want: "job"},
		"a newer chart has another default":      {chart: jobs, installed: daemonSets, want: "daemonset"},
		"the old chart had no modes":             {chart: jobs, installed: modeless, want: "daemonset"},
		"new values do not name it": {
			in: Installation{NeedsDaemonSet: true, UserValues: values{}}, chart: daemonSets, installed: daemonSets, last: values{modeKey: "job"}, want: "job",
		},
		"the release's kud forced it": {in: Installation{UserValues: values{}}, chart: jobs, installed: jobs, last: values{modeKey: "daemonset"}, want: "daemonset"},
	} {
		c.in.Shims = []string{"qemu"}
		require.Equal(t, c.want, c.in.values(c.chart, c.installed, c.last)[modeKey], name)
	}
}
