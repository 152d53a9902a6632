package timing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// stream takes lines of "SECOND KIND STEP [STATUS or MESSAGE]".
func stream(lines ...string) *strings.Reader {
	var text strings.Builder
	for _, line := range lines {
		part := append(strings.SplitN(line, " ", 4), "", "", "")
		_, _ = fmt.Fprintf(&text, `{"time": "2026-01-01T00:00:%sZ", "kind": %q, "step": %q, "status": %q, "message": %[4]q}`+"\n", part[0], part[1], part[2], part[3])
	}
	return strings.NewReader(text.String())
}

var install = []string{
	"00 step-started preflight", "02 step-ended preflight pass",
	"02 step-started kubespray", "03 play kubespray Prepare", "04 task kubespray download : Fetch", "05 note kubespray hello",
	"07 task kubespray etcd : Start", "08 task kubespray download : Fetch", "10 play kubespray Join", "11 task kubespray Bare", "12 step-ended kubespray pass",
}

func TestTimeGoesToStepRoleAndTask(t *testing.T) {
	profile, err := Read(stream(install...), "")
	require.NoError(t, err)
	require.InDelta(t, 12, profile.Seconds, 0)
	require.Equal(t, []Item{{"preflight", 2, 0}, {"kubespray", 10, 4}}, profile.Steps)
	require.Equal(t, []Item{{"download", 5, 2}, {"etcd", 1, 1}}, profile.Roles)
	require.Equal(t, []Item{{"download : Fetch", 5, 2}, {"Bare", 1, 1}, {"etcd : Start", 1, 1}}, profile.Tasks)
}

func TestAStepIsFoundInTheLastRunThatDidIt(t *testing.T) {
	later := append(install[:len(install):len(install)], "half a line",
		"30 step-started preflight", "31 step-ended preflight pass", "31 step-started kubespray", "32 step-ended kubespray skip")
	profile, err := Read(stream(later...), "")
	require.NoError(t, err)
	require.Equal(t, []Item{{"preflight", 1, 0}, {"kubespray", 1, 0}}, profile.Steps)

	profile, err = Read(stream(later...), "kubespray")
	require.NoError(t, err)
	require.Equal(t, []Item{{"kubespray", 10, 4}}, profile.Steps)

	profile, err = Read(stream(later...), "health")
	require.NoError(t, err)
	require.Nil(t, profile)
}

func TestAKilledRunEndsAtItsLastEvent(t *testing.T) {
	profile, err := Read(stream(install[:7]...), "kubespray")
	require.NoError(t, err)
	require.Equal(t, []Item{{"kubespray", 5, 2}}, profile.Steps)
}
