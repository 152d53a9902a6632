package preflight

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/driver/ansible"
)

func TestAFailedLoginCannotBeWaived(t *testing.T) {
	for name, unreachable := range map[string]bool{"ssh": true, "sudo": false} {
		found := loginFindings([]ansible.HostFailure{{Host: "n1", Message: "refused", Unreachable: unreachable}})
		found.Waive([]string{name})
		require.ErrorContains(t, found.Err(), "["+name+"]")
	}
}
