package survey

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/kubernetes/marks"
)

// compareMarks adds the labels and taints that change, and returns those that were taken off or changed by hand.
func (s objectSurvey) compareMarks(ctx context.Context, masker diff.Masker) (edited diff.Changes, err error) {
	marked, err := s.cluster.Client.Nodes().Marked(ctx)
	if err != nil {
		return nil, err
	}
	if s.SeeksDrift {
		s.result.Marks = LostMarks(marked)
		for _, node := range slices.Sorted(maps.Keys(s.result.Marks)) {
			lost := s.result.Marks[node]
			edited = append(edited, marksChange(node, node, diff.Drift, marked[node].All.Named(lost), lost, masker))
		}
		s.Plan.Changes = append(s.Plan.Changes, edited...)
	}
	mentioned := func(name string) bool {
		return slices.Contains(s.Plan.Change.Variables, name) || (s.Journal.Applied != nil && !s.Journal.Applied.Lacks(name))
	}
	if !s.changesRunningHosts() || (!mentioned(marks.LabelsVariable) && !mentioned(marks.TaintsVariable)) {
		return edited, nil
	}
	given, err := s.Kubespray.Marks(ctx, s.Nodes, s.cluster.Out)
	if err == nil {
		s.result.GivenMarks = given
	}
	workers := s.Hosts.Names(inventory.Worker)
	for _, host := range s.Plan.Change.Hosts() {
		wanted := given[host].Normal()
		node, isNode := marked[given[host].Node]
		// kubeadm's own stay, and of a node that kud has not annotated, only those that are asked for are known.
		owned := node.Owned.Without(node.Owned.Without(node.All.With(node.Set)))
		had := owned.Without(marks.OfKubeadm(slices.Contains(workers, host)).Without(wanted)).With(node.All.Named(wanted.Without(owned)))
		if change := marksChange(host, given[host].Node, diff.Config, had, wanted, masker); isNode && change.Diff != "" {
			s.Plan.Changes = append(s.Plan.Changes, change)
		}
	}
	return edited, err
}

// LostMarks returns, by node, the labels and taints that kubespray has set and that the node no longer has.
func LostMarks(marked map[string]kube.NodeMarked) map[string]marks.Marks {
	lost := map[string]marks.Marks{}
	for name, node := range marked {
		if missing := node.Set.Lasting().Without(node.Set.Without(node.Owned)).Without(node.All); len(missing.All()) > 0 {
			lost[name] = missing
		}
	}
	return lost
}

func marksChange(host, node string, cause diff.Cause, before, after marks.Marks, masker diff.Masker) diff.Change {
	text := func(m marks.Marks) string {
		var lines strings.Builder
		for _, label := range m.Labels {
			lines.WriteString("label " + label + "\n")
		}
		for _, taint := range m.Taints {
			lines.WriteString("taint " + taint + "\n")
		}
		return lines.String()
	}
	masker.OldSecrets = false
	change := diff.Change{Kind: diff.Node, Host: host, Target: "labels and taints", Cause: cause, Diff: masker.Unified(text(before), text(after))}
	if node != host {
		change.Note = "its node is " + node
	}
	return change
}
