package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/marks"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// givenMarks is a host's report of marks.yml.
type givenMarks struct {
	Node string
	marks.Marks
}

// withNodeMarks runs kubespray, and then takes off the labels and taints that it once put on and is no longer given.
// The nodes are annotated before it too, so that a run that breaks forgets none.
func (s *session) withNodeMarks(ctx context.Context, out *engine.Output, run func() error) error {
	var last state.Applied
	if s.journal.Applied != nil {
		last = *s.journal.Applied
	}
	mentioned := func(name string) bool { return !last.Lacks(name) || !s.applying.Lacks(name) }
	if !mentioned(marks.LabelsVariable) && !mentioned(marks.TaintsVariable) && !last.Unfinished {
		return run()
	}
	given, err := s.readGivenMarks(ctx, out)
	if err != nil {
		return err
	}
	workers := s.input.Inventory.Names(inventory.Worker)
	update := func(done bool) error {
		for _, host := range s.plan.Change.Hosts() {
			wanted, isNode := given[host]
			if !isNode {
				continue
			}
			removed, err := s.client.UpdateMarks(ctx, wanted.Node, func(node kube.NodeMarking) (owned, stale marks.Marks) {
				if node.Owned == nil {
					node.Owned = recoverMarks(host, node.Present, last, s.applying, out)
				}
				if !done {
					return node.Owned.With(wanted.Marks), stale
				}
				return wanted.Marks, node.Owned.Without(wanted.Marks).Without(marks.OfKubeadm(slices.Contains(workers, host)))
			})
			if err != nil {
				return fmt.Errorf("the labels and taints of the node %s: %w", wanted.Node, err)
			} else if len(removed) > 0 {
				out.Notef("%s: removed %s", wanted.Node, strings.Join(removed, ", "))
			}
		}
		return nil
	}
	// A broken API server must not stop the run that would repair it.
	if s.plan.Change.Established() && len(s.input.Observed.Nodes) > 0 && s.connect(ctx, 0, out) == nil {
		if err := update(false); err != nil {
			return err
		}
	}
	if err := run(); err != nil {
		return err
	}
	if err := s.connect(ctx, time.Minute, out); err != nil {
		return err
	}
	return update(true)
}

func (s *session) readGivenMarks(ctx context.Context, out *engine.Output) (map[string]givenMarks, error) {
	extra, err := s.useVariables()
	if err != nil {
		return nil, err
	}
	reports, err := s.ansible.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "marks.yml"), Vars: extra}, out)
	given := map[string]givenMarks{}
	for host, report := range reports {
		var one givenMarks
		if err := json.Unmarshal(report, &one); err != nil {
			return nil, fmt.Errorf("node_labels or node_taints of host %s: %w", host, err)
		}
		one.Marks = one.Normal()
		given[host] = one
	}
	return given, err
}

// recoverMarks is for a node that kud has not annotated yet. A variable that is as it was has put nothing on it that is to go.
func recoverMarks(host string, present marks.Marks, last, now state.Applied, out *engine.Output) *marks.Marks {
	find := func(variable string, present []string, search func([]string, func(any) bool) ([]string, bool)) []string {
		hash := last.Hash(variable, host)
		if hash == "" || hash == now.Hash(variable, host) {
			return nil
		}
		items, found := search(present, func(value any) bool { return fingerprint.OfVariable(value) == hash })
		if !found {
			out.Warnf("kud cannot tell what %s gave %s before, and removes none of that. If something is to go, use kubectl this once", variable, host)
		}
		return items
	}
	return &marks.Marks{Labels: find(marks.LabelsVariable, present.Labels, marks.RecoverLabels), Taints: find(marks.TaintsVariable, present.Taints, marks.RecoverTaints)}
}
