package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
)

// script is shell code to run as root on some hosts.
type script struct {
	title string
	// files are in playbooks/files, and run as one.
	files []string
	hosts []string
	// arguments may be nil.
	arguments func(host string) []string
	// inTurn takes one host at a time, and stops at the first that fails.
	inTurn bool
}

// answer holds the values of a script's "kud:NAME=VALUE" lines.
type answer map[string][]string

func parseAnswer(lines []string) answer {
	parsed := answer{}
	for _, line := range lines {
		if said, ours := strings.CutPrefix(strings.TrimSpace(line), "kud:"); ours {
			name, value, _ := strings.Cut(said, "=")
			parsed[name] = append(parsed[name], value)
		}
	}
	return parsed
}

func (a answer) first(name string) string {
	if len(a[name]) == 0 {
		return ""
	}
	return a[name][0]
}

func same(arguments ...string) func(string) []string {
	return func(string) []string { return arguments }
}

// runScript also returns the answers of the hosts that did not fail.
func (s *session) runScript(ctx context.Context, job script, out ansible.Reporter) (map[string]answer, error) {
	if len(job.hosts) == 0 {
		return nil, nil
	}
	if err := s.reachNodes(ctx, out); err != nil {
		return nil, err
	}
	var chosen ansible.OrderedMap
	for _, host := range job.hosts {
		arguments := []any{}
		if job.arguments != nil {
			for _, argument := range job.arguments(host) {
				arguments = append(arguments, ansible.Text(argument))
			}
		}
		chosen = append(chosen, ansible.Pair{Key: host, Value: map[string]any{"kud_arguments": arguments}})
	}
	runner, err := withInventory(s.ansible, map[string]any{"kud_chosen": map[string]any{"hosts": chosen}})
	if err != nil {
		return nil, err
	}
	vars := map[string]any{"kud_title": job.title, "kud_scripts": job.files}
	if job.inTurn {
		vars["kud_serial"] = "1"
	}
	reports, failed := runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "script.yml"), Vars: vars, Hosts: job.hosts}, out)
	answers := map[string]answer{}
	for host, report := range reports {
		var lines []string
		if err := json.Unmarshal(report, &lines); err != nil {
			return nil, cmp.Or(failed, fmt.Errorf("the report of host %s: %w", host, err))
		}
		answers[host] = parseAnswer(lines)
	}
	return answers, failed
}

// withInventory returns an Ansible that has one more inventory, which beats the others.
func withInventory(runner ansible.Runner, content any) (ansible.Runner, error) {
	path, err := runner.WriteJSON("hosts", content)
	runner.Inventories = append(slices.Clone(runner.Inventories), path)
	return runner, err
}
