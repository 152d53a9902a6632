// Package maintain takes hosts out of service in turn, for the user's own work. Its other half is playbooks/files/maintain.sh.
package maintain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/drain"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/plan/change"
)

// Step is all that it needs.
type Step struct {
	Asked   config.Maintenance
	Plan    plan.Maintenance
	Hosts   cluster.Hosts
	Nodes   cluster.Runner
	API     cluster.Connector
	Drainer drain.Drainer
	// Timeout is for a host to serve again.
	Timeout time.Duration
	// CheckSyntax parses the playbook.
	CheckSyntax engine.Action
	// RenewLock follows a reboot, which has taken the lock off that host.
	RenewLock func(context.Context)
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.run} }

func (s Step) run(ctx context.Context, out *engine.Output) error {
	if s.Asked.Playbook != "" {
		if err := s.CheckSyntax(ctx, out); err != nil {
			return fmt.Errorf("%s cannot be run, and no host is changed: %w", s.Asked.Playbook, err)
		}
	}
	if len(s.Plan.Skipped) > 0 {
		out.Notef("%s: done in the run that stopped", finding.List(s.Plan.Skipped))
	}
	if _, err := s.hostsOf(s.Plan.Expired).tell(ctx, "Forget an old maintenance", "forget", out); err != nil {
		return err
	}
	for i, wave := range s.Plan.Waves {
		if err := s.maintain(ctx, wave, out); err != nil {
			if left := slices.Concat(s.Plan.Waves[i+1:]...); len(left) > 0 {
				err = fmt.Errorf("%w\nNot begun: %s", err, finding.List(left))
			}
			return fmt.Errorf("%w\nThe same command goes on with %s", err, finding.List(wave))
		}
	}
	_, err := s.hostsOf(slices.Concat(append(s.Plan.Waves, s.Plan.Skipped)...)).tell(ctx, "End the maintenance", "forget", out)
	return err
}

func (s Step) maintain(ctx context.Context, wave []string, out *engine.Output) error {
	watch := watch{hosts: s.Hosts, nodes: s.Nodes, api: s.API, wave: wave, limit: s.Timeout}
	if err := watch.awaitOthers(ctx, out); err != nil {
		return err
	}
	ailing, err := s.takeOut(ctx, watch.nodeNames(), out)
	if err != nil {
		return err
	}
	if ailing, err = s.begin(ctx, wave, ailing, out); err != nil {
		return err
	}
	if err = s.work(ctx, wave, out); err == nil {
		err = s.comeBack(ctx, watch, ailing, out)
	}
	if err != nil && len(watch.nodeNames()) > 0 {
		return fmt.Errorf("%w\nStill cordoned: %s", err, finding.List(watch.nodeNames()))
	} else if err != nil {
		return err
	}
	// In this order, a run that is killed between the two repeats no work.
	if err := s.Drainer.Free(ctx, kube.ForMaintenance, watch.nodeNames(), out); err != nil {
		return err
	}
	if _, err := s.hostsOf(wave).tell(ctx, "Note that the host is done", change.Done, out); err != nil {
		return err
	}
	out.Notef("%s: done", finding.List(wave))
	return nil
}

// takeOut asks anew which nodes are Ready, since a run takes long. It returns those of the nodes' own pods that are not ready
// before the work, and so need not be after it.
func (s Step) takeOut(ctx context.Context, nodes []string, out *engine.Output) (ailing []string, err error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	client, err := s.API.Connect(ctx, time.Minute, out)
	if err != nil {
		return nil, err
	}
	unready, err := client.UnreadyResidents(ctx, nodes)
	if err != nil {
		return nil, err
	}
	var ready []string
	for _, node := range nodes {
		isReady, err := client.Nodes().IsReady(ctx, node)
		if err == nil && !isReady {
			out.Warnf("%s is not Ready, so it is cordoned without a drain: no kubelet would end its pods", node)
			_, err = client.Nodes().Cordon(ctx, node, kube.ForMaintenance)
		}
		if err != nil {
			return nil, err
		} else if isReady {
			ready = append(ready, node)
		}
	}
	return slices.Sorted(maps.Keys(unready)), s.Drainer.Drain(ctx, kube.ForMaintenance, ready, out)
}

// begin returns the pods that ailed before the first attempt. With those that ail now, a rerun would pass for the fault that stopped the last.
func (s Step) begin(ctx context.Context, wave, ailing []string, out *engine.Output) (atFirst []string, err error) {
	script := s.hostsOf(wave).script("Begin the maintenance", "begin", strings.Join(ailing, " "))
	script.ArgumentsOf = func(host string) []string {
		return []string{strconv.FormatBool(s.Plan.Stages[host] == "" || s.Plan.Stages[host] == change.Done)}
	}
	answers, err := s.Nodes.Script(ctx, script, out)
	for _, said := range answers {
		atFirst = append(atFirst, strings.Fields(said.First("ailing"))...)
	}
	return atFirst, err
}

func (s Step) work(ctx context.Context, wave []string, out *engine.Output) error {
	due := slices.DeleteFunc(slices.Clone(wave), func(host string) bool { return s.Plan.Stages[host] == change.Worked })
	if len(due) == 0 {
		return nil
	}
	if s.Asked.Playbook != "" {
		playbook := cluster.Own(s.Asked.Playbook, due...)
		playbook.Limit, playbook.Become = due, true
		if _, err := s.Nodes.Run(ctx, playbook, out); err != nil {
			return err
		}
	} else if s.Asked.Command != "" {
		out.Notef("%s: running the command", finding.List(due))
	}
	answers, err := s.hostsOf(due).tell(ctx, "Do the work", "work", out, s.Asked.Command)
	for _, host := range due {
		said, status := answers[host]["said"], answers[host].First("failed")
		const shown = 10
		end := max(0, len(said)-shown)
		for i, line := range said {
			if i >= end && status == "" {
				out.Notef("%s: %s", host, line)
			} else {
				_, _ = fmt.Fprintf(out, "%s: %s\n", host, line)
			}
		}
		if status != "" {
			err = errors.Join(err, fmt.Errorf("%s: the command ended with %s", host, strings.Join(append([]string{status}, said[end:]...), "\n  ")))
		}
	}
	return err
}

// bootLimit allows for the firmware of a large server.
const bootLimit = 15 * time.Minute

func (s Step) comeBack(ctx context.Context, watch watch, ailing []string, out *engine.Output) error {
	hosts, limit := s.hostsOf(watch.wave), s.Timeout
	if s.Asked.Reboot {
		answers, err := hosts.tell(ctx, "Reboot", "reboot", out)
		if err != nil {
			return err
		}
		if going := slices.DeleteFunc(slices.Clone(watch.wave), func(host string) bool { return answers[host].First("rebooting") == "" }); len(going) > 0 {
			out.Notef("%s: rebooting", finding.List(going))
		}
		limit += bootLimit
	}
	answers, err := hosts.awaitServing(ctx, limit, s.Asked.Reboot, out)
	if err != nil {
		return err
	}
	s.RenewLock(ctx)
	return watch.awaitNodes(ctx, answers, ailing, out)
}

func (s Step) hostsOf(names []string) hosts {
	return hosts{nodes: s.Nodes, task: s.Plan.Task, names: names}
}
