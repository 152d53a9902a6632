package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/report/diagnose"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// mostForks bounds the logins at once. They wait on the network, and need little of the controller.
const mostForks = 50

// answerTimes notes when each host first answers, to compare its clock with.
type answerTimes struct {
	ansible.Reporter
	at map[string]time.Time
}

func (a answerTimes) Progress(kind event.Kind, name string) {
	if _, answered := a.at[name]; kind == event.HostEnded && !answered {
		a.at[name] = time.Now()
	}
	a.Reporter.Progress(kind, name)
}

// observeNodes asks all nodes at once. Hosts that fail make an error, but leave the others' answers.
func (s *session) observeNodes(ctx context.Context, out *engine.Output) error {
	if s.isForeign() {
		return s.observeForeign(ctx, out)
	}
	if err := s.reachNodes(ctx, out); err != nil {
		return err
	}
	runner, err := s.questioner()
	if err != nil {
		return err
	}
	answers := answerTimes{out, map[string]time.Time{}}
	reports, err := runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "preflight.yml"), Hosts: s.members()}, answers)
	observed := &plan.Observed{Machines: map[string]*nodes.Facts{}}
	if failed, ok := errors.AsType[*ansible.Error](err); ok && len(failed.Failures) > 0 {
		s.explainHops(ctx, failed.Failures, out)
		observed.Silent = loginFindings(failed.Failures)
	} else if err != nil {
		return err
	}
	said := map[string]answer{}
	for _, host := range s.input.Inventory.Hosts {
		var lines []string
		if report, answered := reports[host.Name]; answered {
			if err := json.Unmarshal(report, &lines); err != nil {
				return fmt.Errorf("the report of host %s: %w", host.Name, err)
			}
			observed.Add(host, lines)
			said[host.Name] = parseAnswer(lines)
			observed.Machines[host.Name] = nodes.Parse(lines, answers.at[host.Name])
		}
	}
	id, _ := os.ReadFile("/etc/machine-id") // a controller without one is no node
	s.input.Observed, s.input.ControllerID = observed, strings.TrimSpace(string(id))
	if observed.Suffices(s.input.Goal) {
		err = nil
	}
	known := len(s.found)
	s.guardPooled()
	pooled := len(s.found) > known
	identity := plan.CheckIdentity(s.input, trustOf(s.input.Folder, observed))
	if s.found = append(s.found, identity...); identity.Err() != nil || pooled {
		// Nothing of a cluster that may be another's gets into this one's state.
		return errors.Join(err, s.holdLock(ctx, said, out))
	}
	if s.publishedIsForeign = s.trustsAnother(observed.Authority); s.publishedIsForeign {
		out.Warnf("the state in %s is of another cluster than these nodes hold; going by the nodes", s.input.Folder)
		s.input.Record, s.journal = state.Record{}, state.Journal{Run: s.journal.Run}
	}
	err = errors.Join(err, s.holdLock(ctx, said, out), s.recallShared(ctx, out))
	s.recallMirror()
	return errors.Join(err, s.recallDeployed())
}

// recallDeployed prefers the cluster's own list to the journal's.
func (s *session) recallDeployed() error {
	s.input.Deployed = s.journal.Deployed
	for _, host := range s.input.Inventory.Names(inventory.ControlPlane) {
		if report := s.input.Observed.Reports[host]; len(report["ledger"]) > 0 {
			ledger, err := deploy.ParseLedger(report["ledger-entry"])
			s.input.Deployed = deployedOf(ledger)
			return err
		}
	}
	return nil
}

// questioner returns an Ansible that has each host's questions, and little patience.
func (s *session) questioner() (*ansible.Runner, error) {
	hosts, locked := map[string]any{}, s.lockedHosts()
	for host, questions := range s.plan.Wanted.Questions() {
		asked := []any{}
		for _, question := range questions {
			if s.input.Goal == plan.Apply {
				asked = append(asked, ansible.Text(question))
			}
		}
		if s.input.Goal == plan.Apply {
			asked = append(asked, componentsQuestion)
		}
		if s.Config.Prune {
			asked = append(asked, "ledger=yes")
		}
		if slices.Contains(locked, host) {
			asked = append(asked, ansible.Text("lock="+s.lockLine(lockExpiry)))
		}
		hosts[host] = map[string]any{"kud_questions": asked}
	}
	runner, err := withInventory(s.ansible, map[string]any{"all": map[string]any{"hosts": hosts}})
	runner.Env = append(slices.Clone(runner.Env), s.impatientSSH(), s.forksToLogIn())
	return &runner, err
}

func (s *session) forksToLogIn() string {
	return "ANSIBLE_FORKS=" + cmp.Or(os.Getenv("ANSIBLE_FORKS"), strconv.Itoa(min(len(s.members()), mostForks)))
}

func (s *session) impatientSSH(options ...string) string {
	return s.sshArguments(append(options, "-o", "ConnectTimeout=10", "-o", "ConnectionAttempts=1")...)
}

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
