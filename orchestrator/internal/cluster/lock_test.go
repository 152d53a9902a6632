package cluster

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhoseLockMayBeTaken(t *testing.T) {
	lock := func(id string) *Lock { return &Lock{ID: id} }
	elsewhere := func(id string) holder {
		return parseHolder("n1", strings.Replace(lock(id).line(lockExpiry), controlNodeID(), "another", 1))
	}
	require.True(t, lock("job-1").hasEnded(elsewhere("job-1")))
	require.False(t, lock("job-2").hasEnded(elsewhere("job-1")))
	require.False(t, lock("").hasEnded(elsewhere("job-1")))
	require.False(t, lock("job-1").hasEnded(elsewhere("")))
	require.False(t, lock("").hasEnded(elsewhere("")))

	ended := exec.Command("true")
	require.NoError(t, ended.Run())
	require.True(t, lock("").hasEnded(holder{token: fmt.Sprint(controlNodeID(), "-", ended.Process.Pid, lock("job-1").suffix())}))
	require.False(t, lock("").hasEnded(parseHolder("n1", lock("job-1").line(lockExpiry))))
}
