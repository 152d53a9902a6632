package preflight

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/report/diagnose"
)

// loginFindings makes one finding of the hosts that failed for the same cause.
func loginFindings(failures []ansible.HostFailure) (found finding.Findings) {
	var kinds []finding.Finding
	alike := map[finding.Finding][]ansible.HostFailure{}
	for _, failure := range failures {
		kind := finding.Finding{Check: "sudo", Hint: cmp.Or(diagnose.Explain(failure.Message).Fix, "Log in to it by hand, and try sudo.")}
		if failure.Unreachable {
			kind.Check = "ssh"
		}
		if alike[kind] == nil {
			kinds = append(kinds, kind)
		}
		alike[kind] = append(alike[kind], failure)
	}
	for _, kind := range kinds {
		var hosts []string
		for _, failure := range alike[kind] {
			hosts = append(hosts, failure.Host)
		}
		lines := strings.Split(strings.TrimSpace(alike[kind][0].Message), "\n")
		found.Refuse(kind.Check, finding.List(hosts)+": "+strings.TrimSpace(lines[len(lines)-1]), kind.Hint)
		found[len(found)-1].Host = hosts[0]
	}
	return found
}

// explainHops gives the failures at a bastion their reason. ssh discards what a ProxyCommand
// prints while ControlPersist is on, so those hosts are tried once more without it.
func explainHops(ctx context.Context, nodes cluster.Runner, playbook cluster.Playbook, failures []ansible.HostFailure, out ansible.Reporter) {
	// Without the questions, so that it takes no lock.
	playbook.Hosts, playbook.Overlays, playbook.SSH = nil, nil, []string{"-o", "ControlPersist=no"}
	for _, failure := range failures {
		if failure.Unreachable && ssh.HopFailed(failure.Message) {
			playbook.Limit = append(playbook.Limit, failure.Host)
		}
	}
	if len(playbook.Limit) == 0 {
		return
	}
	_, err := nodes.Run(ctx, playbook, out)
	again, failed := errors.AsType[*ansible.Error](err)
	if !failed {
		return
	}
	reasons := map[string]string{}
	for _, failure := range again.Failures {
		if ssh.HopFailed(failure.Message) {
			reasons[failure.Host] = ssh.HopReason(strings.TrimPrefix(failure.Message, "Failed to connect to the host via ssh: "))
		}
	}
	for i, failure := range failures {
		if reason := reasons[failure.Host]; reason != "" {
			failures[i].Message += "\nat the bastion: " + reason
		}
	}
}
