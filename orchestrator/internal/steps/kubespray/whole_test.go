package kubespray

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// standInForAnsible runs no playbook. Its neighbours.yml lasts until kubespray has started.
type standInForAnsible struct {
	cluster.Runner
	stageErr, factsErr error

	started    chan struct{}
	neighbours []string
	gathered   atomic.Bool
	// changed notes, for each run of kubespray that reaches a host, whether the facts were there.
	changed []bool
}

func (a *standInForAnsible) Run(ctx context.Context, playbook cluster.Playbook, out ansible.Reporter) (ansible.Reports, error) {
	switch filepath.Base(playbook.Path) {
	case "stage.yml":
		<-a.started
		return nil, a.stageErr
	case "neighbours.yml":
		<-a.started
		a.neighbours = playbook.Hosts
		a.gathered.Store(a.factsErr == nil)
		return nil, a.factsErr
	}
	if gate := playbook.Gates[kubespray.Bootstrap]; gate != nil {
		select {
		case <-a.started:
		default:
			close(a.started)
		}
		defer context.AfterFunc(ctx, func() { _ = gate.Close() })()
		out.Progress(event.Play, kubespray.Bootstrap)
		if _, err := gate.Read(make([]byte, 1)); err != io.EOF {
			return nil, context.Cause(ctx)
		}
	}
	a.changed = append(a.changed, a.gathered.Load())
	return nil, nil
}

func TestANewWorkerWaitsForItsNeighboursFacts(t *testing.T) {
	unreachable := errors.New("n1 is unreachable")
	for name, c := range map[string]struct {
		proxied            bool
		stageErr, factsErr error
		neighbours         []string
		changed            []bool
	}{
		"two batches":           {neighbours: []string{"n1", "n3"}, changed: []bool{true, true}},
		"behind a proxy":        {proxied: true, neighbours: []string{"n1", "n2", "n3"}, changed: []bool{true, true}},
		"staging gives up":      {stageErr: &ansible.Error{}, neighbours: []string{"n1", "n3"}, changed: []bool{true, true}},
		"a neighbour is silent": {factsErr: unreachable, neighbours: []string{"n1", "n3"}},
		"both fail":             {stageErr: &ansible.Error{}, factsErr: unreachable, neighbours: []string{"n1", "n3"}},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := &standInForAnsible{stageErr: c.stageErr, factsErr: c.factsErr, started: make(chan struct{})}
			step := Step{Plan: &plan.Plan{Optimizations: []plan.Optimization{{Name: plan.Staging}}}, Nodes: nodes}
			step.Kubespray = cluster.Kubespray{Plan: step.Plan, Members: []string{"n1", "n2", "n3"}}
			step.Kubespray.Tools.Kubespray = t.TempDir()
			step.Plan.Tuning = &kubespray.Tuning{DownloadTasks: fingerprint.Path(filepath.Join(step.Kubespray.Tools.Kubespray, kubespray.DownloadTasks))}
			step.Plan.Change.Playbook, step.Plan.Change.Batches, step.Plan.Record.Proxied = kubespray.Scale, [][]string{{"n2"}, {"n3"}}, c.proxied

			err := step.runWhole(t.Context(), engine.NewOutput(event.NewStream(func(text string) string { return text }), nil))

			require.ErrorIs(t, err, c.factsErr)
			require.Equal(t, c.neighbours, nodes.neighbours)
			require.Equal(t, c.changed, nodes.changed)
		})
	}
}
