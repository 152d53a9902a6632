package workflow

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/plan"
)

func TestWhoseLockMayBeTaken(t *testing.T) {
	// Like the session that keeps the lock, it has no request.
	run := func(id string) *session { return &session{input: plan.Input{Config: config.Config{LockID: id}}} }
	elsewhere := func(id string) holder {
		return parseHolder(strings.Replace(run(id).lockLine(lockExpiry), controllerID(), "another", 1))
	}
	require.True(t, elsewhere("job-1").isDead(run("job-1").series()))
	require.False(t, elsewhere("job-1").isDead(run("job-2").series()))
	require.False(t, elsewhere("job-1").isDead(run("").series()))
	require.False(t, elsewhere("").isDead(run("job-1").series()))
	require.False(t, elsewhere("").isDead(run("").series()))

	ended := exec.Command("true")
	require.NoError(t, ended.Run())
	require.True(t, holder{token: fmt.Sprint(controllerID(), "-", ended.Process.Pid, run("job-1").series())}.isDead(""))
	require.False(t, parseHolder(run("job-1").lockLine(lockExpiry)).isDead(""))
}
