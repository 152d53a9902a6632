package plan

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// toVersion plans for a cluster that runs 1.33.4.
func toVersion(version string, own vars) *Plan {
	hosts := []string{"c1", "w1"}
	return world{has: hosts, wants: hosts, own: own, adjust: func(in *Input) { in.Extra = vars{kubeVersion: version} }}.plan()
}

func TestKubesprayDownloadsForItselfWhenItMayReboot(t *testing.T) {
	require.Subset(t, toVersion("1.34.3", vars{"system_upgrade": true}).Levers,
		[]Lever{{Staging, "system_upgrade is on"}, {Mitogen, "system_upgrade is on"}})
	require.True(t, toVersion("1.34.3", vars{"system_upgrade": false}).Uses(Staging))
	require.True(t, toVersion("1.33.4", vars{"system_upgrade": true}).Uses(Staging), "only an upgrade reads it")
}

func TestAnUpgradeThatWouldPromptIsRejected(t *testing.T) {
	for _, name := range []string{"upgrade_node_confirm", "upgrade_node_post_upgrade_confirm"} {
		for _, on := range []any{true, "yes", "{{ careful }}"} {
			require.ErrorContains(t, toVersion("1.34.3", vars{name: on}).Findings.Err(), name+" is set for c1, but kubespray cannot prompt")
		}
		require.NoError(t, toVersion("1.34.3", vars{name: false}).Findings.Err())
		require.NoError(t, toVersion("1.33.4", vars{name: true}).Findings.Err(), "only an upgrade reads it")
	}
}
