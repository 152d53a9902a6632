package workflow

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
)

// explainHops gives the failures at a bastion their reason. ssh discards what a ProxyCommand
// prints while ControlPersist is on, so those hosts are tried once more without it.
func (s *session) explainHops(ctx context.Context, failures []ansible.HostFailure, out ansible.Reporter) {
	var hosts []string
	for _, failure := range failures {
		if failure.Unreachable && ssh.HopFailed(failure.Message) {
			hosts = append(hosts, failure.Host)
		}
	}
	if len(hosts) == 0 {
		return
	}
	runner := s.ansible
	runner.Env = append(slices.Clone(runner.Env), s.impatientSSH("-o", "ControlPersist=no"), s.forksToLogIn())
	_, err := runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "preflight.yml"), Limit: hosts}, out)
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
