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
		installed  *helm.Chart
		last, user values
		want       string
	}{
		"a first installation":             {want: "daemonset"},
		"the user chooses":                 {user: values{modeKey: "job"}, want: "job"},
		"new values do not name it":        {daemonSets, values{modeKey: "job"}, values{}, "job"},
		"kud's own stays":                  {jobs, values{modeKey: "daemonset"}, values{}, "daemonset"},
		"Helm alone took the chart's":      {installed: jobs, want: "job"},
		"the installed chart has no modes": {installed: modeless, want: "daemonset"},
	} {
		all, err := Installation{Shims: []string{"qemu"}, UserValues: c.user}.values(c.installed, c.last)
		require.NoError(t, err, name)
		require.Equal(t, c.want, all[modeKey], name)
	}
	_, err := Installation{Shims: []string{"qemu"}, UserValues: values{modeKey: "job"}}.values(daemonSets, nil)
	require.ErrorContains(t, err, "the release has deploymentMode: daemonset, and cannot switch to job")
}
