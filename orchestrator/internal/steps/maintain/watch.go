package maintain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan/change"
	"kud/orchestrator/internal/plan/input"
)

// watch asks the rest of the cluster about a wave.
type watch struct {
	hosts cluster.Hosts
	nodes cluster.Runner
	api   cluster.Connector
	wave  []string
	limit time.Duration
}

func (w watch) nodeNames() (names []string) {
	for _, host := range w.wave {
		if name := w.hosts.Node(host).Name; name != "" {
			names = append(names, name)
		}
	}
	return names
}

// awaitOthers returns once etcd and the control plane can spare the wave, in which a server is alone.
func (w watch) awaitOthers(ctx context.Context, out *engine.Output) error {
	host, servers := w.wave[0], w.hosts.Names(inventory.ControlPlane, inventory.Etcd)
	if !slices.Contains(servers, host) {
		return nil
	}
	script := cluster.Script{Title: "Ask who is in the cluster", Files: []string{"etcd.sh", "members.sh"}, Hosts: servers, Impatient: true, Input: map[string]string{}}
	err := kube.Await(ctx, min(w.limit, time.Minute), func(ctx context.Context) error {
		answers, _ := w.nodes.Script(ctx, script, out) // a host that is down shows in the others' lists
		var now input.Membership
		for _, server := range servers {
			now.Learn(answers[server])
		}
		if facts := w.hosts.Observed.Facts(host); facts.HasEtcd() {
			if err := change.QuorumWithout(now.Etcd, facts.IsEtcdPeer); err != nil {
				return err
			}
		}
		own := w.hosts.Node(host)
		others := slices.DeleteFunc(now.Nodes, func(node input.Node) bool { return !node.ControlPlane || node.Name == own.Name })
		if own.ControlPlane && len(others) > 0 && !slices.ContainsFunc(others, func(node input.Node) bool { return node.Ready }) {
			return fmt.Errorf("no other node of the control plane is Ready, such as %s", others[0].Name)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the cluster cannot spare %s, which is unchanged, %w\nRepair that first. To use this command for it, name that host with --limit", host, err)
	}
	return err
}

// awaitNodes waits until the API server has heard from each kubelet since the host's answer, and the nodes' own pods are ready.
func (w watch) awaitNodes(ctx context.Context, answers cluster.Answers, ailing []string, out *engine.Output) error {
	if len(w.nodeNames()) == 0 {
		return nil
	}
	err := kube.Await(ctx, w.limit, kube.Telling(out.Waits, func(ctx context.Context) error {
		client, err := w.api.Connect(ctx, 0, out)
		if err != nil {
			return err
		}
		for _, host := range w.wave {
			answered, _ := strconv.ParseInt(answers[host].First("time"), 10, 64) // the script always gives it
			if name := w.hosts.Node(host).Name; name != "" {
				if err := client.NodeServes(ctx, name, time.Unix(answered, 0)); err != nil {
					return fmt.Errorf("%s: %w", host, err)
				}
			}
		}
		unready, err := client.UnreadyResidents(ctx, w.nodeNames())
		for _, pod := range slices.Sorted(maps.Keys(unready)) {
			if !slices.Contains(ailing, pod) {
				return fmt.Errorf("the pod %s: %s", pod, unready[pod])
			}
		}
		return err
	}))
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("a node does not come back %w", err)
	}
	return err
}
