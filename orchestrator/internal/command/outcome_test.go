package command

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
)

func TestAFailedTaskKeepsTheAdviceOfItsStep(t *testing.T) {
	playbook := &ansible.Error{Reason: "a task failed on n1", Failures: []ansible.HostFailure{{Host: "n1", Task: "Patch", Message: "no space"}}}
	r := run{target: &target{api: &cluster.API{}, request: Request{Again: func(string) string { return "" }}}}
	failure := r.explain(&engine.StepError{Step: "maintain", Err: fmt.Errorf("%w\nStill cordoned: n1", playbook)})
	require.Equal(t, []string{"Patch", "no space\nStill cordoned: n1"}, []string{failure.Task, failure.Message})
}
