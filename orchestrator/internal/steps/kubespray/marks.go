package kubespray

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/marks"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// marker takes off the labels and taints that kubespray once put on a node, and is no longer given.
type marker struct {
	hosts, workers []string
	given          map[string]cluster.GivenMarks
	last, now      state.Applied
}

// newMarker returns nil for a cluster that has never had any.
func newMarker(ctx context.Context, s Step, out *engine.Output) (*marker, error) {
	m := &marker{hosts: s.Plan.Change.Hosts(), workers: s.Hosts.Names(inventory.Worker), now: s.Given.Applied}
	if last := s.Store.Journal().Applied; last != nil {
		m.last = *last
	}
	mentioned := func(name string) bool { return !m.last.Lacks(name) || !m.now.Lacks(name) }
	if !mentioned(marks.LabelsVariable) && !mentioned(marks.TaintsVariable) && !m.last.Unfinished {
		return nil, nil
	}
	var err error
	if m.given = s.GivenMarks; m.given == nil {
		m.given, err = s.Kubespray.Marks(ctx, s.Nodes, out)
	}
	return m, err
}

// claim annotates the nodes before kubespray, so that a run that breaks forgets none.
func (m *marker) claim(ctx context.Context, client *kube.Client, out *engine.Output) error {
	return m.update(ctx, client, false, out, func(_ string, had, wanted marks.Marks) (owned, stale marks.Marks) { return had.With(wanted), stale })
}

// settle follows kubespray.
func (m *marker) settle(ctx context.Context, client *kube.Client, out *engine.Output) error {
	return m.update(ctx, client, true, out, func(host string, had, wanted marks.Marks) (owned, stale marks.Marks) {
		return wanted, had.Without(wanted).Without(marks.OfKubeadm(slices.Contains(m.workers, host)))
	})
}

type decision func(host string, had, wanted marks.Marks) (owned, stale marks.Marks)

func (m *marker) update(ctx context.Context, client *kube.Client, areSet bool, out *engine.Output, decide decision) error {
	for _, host := range m.hosts {
		wanted, isNode := m.given[host]
		if !isNode {
			continue
		}
		removed, err := client.Nodes().UpdateMarks(ctx, wanted.Node, areSet, func(node kube.NodeMarking) (owned, stale marks.Marks) {
			if node.Owned == nil {
				return decide(host, m.recover(host, node.Present, out), wanted.Normal())
			}
			return decide(host, *node.Owned, wanted.Normal())
		})
		if err != nil {
			return fmt.Errorf("the labels and taints of the node %s: %w", wanted.Node, err)
		} else if len(removed) > 0 {
			out.Notef("%s: removed %s", wanted.Node, strings.Join(removed, ", "))
		}
	}
	return nil
}

// recover is for a node that kud has not annotated yet. A variable that is as it was has put nothing on it that is to go.
func (m *marker) recover(host string, present marks.Marks, out *engine.Output) marks.Marks {
	find := func(variable string, present []string, search func([]string, func(any) bool) ([]string, bool)) []string {
		hash := m.last.Hash(variable, host)
		if hash == "" || hash == m.now.Hash(variable, host) {
			return nil
		}
		items, found := search(present, func(value any) bool { return fingerprint.OfVariable(value) == hash })
		if !found {
			out.Warnf("kud cannot tell what %s gave %s before, and removes none of that. If something is to go, use kubectl this once", variable, host)
		}
		return items
	}
	return marks.Marks{
		Labels: find(marks.LabelsVariable, present.Labels, marks.RecoverLabels),
		Taints: find(marks.TaintsVariable, present.Taints, marks.RecoverTaints),
	}
}
