package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/kubespray"
)

// Each expression is met twice, so the second task finds the first one's code.
const twiceTheSame = `
- hosts: k8s_cluster
  gather_facts: false
  tasks:
  - &note
    set_fact:
      seen: "{{ seen | default([]) + [[ip | upper, seen | default([]) | length, dice, spaced]] }}"
    vars:
      dice: "{{ 1000000000000 | random }}"
      spaced: "{% if true %}\n{{ inventory_hostname }}{% endif %}"
  - *note
  - set_stats: {per_host: true, data: {kud_report: "{{ seen }}"}}
`

// compileCounter is a plugin that adds a byte to a file whenever any process compiles the expression with the filter upper.
const compileCounter = `
import jinja2
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0

compile_python = jinja2.Environment._compile

def counted(env, source, filename):
    if "'upper'" in source:
        with open(__file__ + ".count", "a") as count:
            count.write(".")
    return compile_python(env, source, filename)

jinja2.Environment._compile = counted
`

func TestWarmWorkersKeepCodeAndNoValue(t *testing.T) {
	s, dir := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil), t.TempDir()
	counter := write(t, filepath.Join(dir, "callback_plugins", "counter.py"), compileCounter)
	runner := prepared(t, s, s.playbooks.Optimized(cluster.Playbook{}))
	require.Contains(t, runner.Env, "KUD_WARM=1")
	reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(dir, "twice.yml"), twiceTheSame)}, silent{})
	require.NoError(t, err)
	compiled, err := os.ReadFile(counter + ".count")
	require.NoError(t, err)
	// The hosts run the first task side by side, so each may compile it.
	require.LessOrEqual(t, len(compiled), 2, "the second task compiled the expression again")

	throws := map[any]bool{}
	for host, address := range map[string]string{"n1": "192.0.2.1", "n2": "192.0.2.2"} {
		var seen [][]any
		require.NoError(t, json.Unmarshal(reports[host], &seen))
		require.Len(t, seen, 2)
		for round, values := range seen {
			require.Equal(t, []any{address, float64(round), values[2], host}, values)
			throws[values[2]] = true
		}
	}
	require.Len(t, throws, 4, "a random number was compiled into the code")
}

// Skips of every shape, and facts that change between tasks. A lookup notes each process that evaluates the last condition.
const skipsAndFacts = `
- hosts: k8s_cluster
  gather_facts: false
  tasks:
  - {set_fact: {n: 1, cacheable: true}}
  - {set_fact: {first: "{{ ansible_facts.n }}"}}
  - {set_fact: {n: 2, cacheable: true}}
  - {set_fact: {second: "{{ ansible_facts.n }}"}}
  - {meta: clear_facts}
  - {debug: {}, when: "ansible_facts.n is defined", register: plain}
  - {debug: {}, when: "item > 5", loop: [1, 2], register: none}
  - {debug: {msg: "{{ item }}"}, when: "item > 1", loop: [1, 2], register: some}
  - {debug: {}, when: false, loop: "{{ undefined_list }}", register: no_list}
  - {debug: {}, when: "inventory_hostname == 'n2'", delegate_to: n1, no_log: true, register: delegated}
  - {debug: {}, when: "undefined_thing > 1", ignore_errors: true, register: broken}
  - {set_stats: {per_host: true, data: {kud_report: "{{ [first, second, plain, none, some, no_list, delegated, broken.failed] }}"}}}
  - {debug: {}, when: "lookup('pipe', 'echo $PPID >>' ~ (playbook_dir | quote) ~ '/pids') == 'never'"}
`

func TestLeversChangeNoResult(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	run := func(runner ansible.Runner) (ansible.Reports, []string) {
		dir := t.TempDir()
		reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(dir, "skips.yml"), skipsAndFacts)}, silent{})
		require.NoError(t, err)
		pids, err := os.ReadFile(filepath.Join(dir, "pids"))
		require.NoError(t, err)
		return reports, slices.Compact(strings.Fields(string(pids)))
	}
	plain, forked := run(s.nodes.Ansible())
	tuned, unforked := run(prepared(t, s, s.playbooks.Optimized(cluster.Playbook{})))
	require.Len(t, plain, 2)
	for host, report := range plain {
		require.JSONEq(t, string(report), string(tuned[host]), host)
	}
	require.Len(t, forked, 2)
	require.Len(t, unforked, 1, "each host's skip had a process of its own")
}

const amended = `
- hosts: k8s_cluster
  gather_facts: false
  tasks:
  - {name: amended, debug: {}, when: "inventory_hostname != 'n1'", register: first}
  - {name: narrowed, debug: {}, register: second}
  - {name: other, debug: {}, register: third}
  - set_stats: {per_host: true, data: {kud_report: "{{ [first, second, third] | map(attribute='skipped', default=false) }}"}}
`

func TestAShortcutAddsToATasksCondition(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	s.playbooks.Plan.Amendments = map[string]kubespray.Amendment{"amended": {When: "true"}, "narrowed": {When: "inventory_hostname == 'n1'"}}
	runner := prepared(t, s, cluster.Playbook{Env: s.playbooks.Playbook(kubespray.Cluster, nil).Env})
	reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(t.TempDir(), "amended.yml"), amended)}, silent{})
	require.NoError(t, err)
	require.JSONEq(t, "[true, false, false]", string(reports["n1"]))
	require.JSONEq(t, "[false, true, false]", string(reports["n2"]))
}

func TestAnsibleIsPatchedOnlyWhereTheClusterIsCompared(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	for name, patched := range map[string]bool{
		kubespray.Cluster: true, kubespray.Scale: true, kubespray.Upgrade: false, kubespray.RemoveNode: false, kubespray.Reset: false,
	} {
		env := strings.Join(s.playbooks.Playbook(name, nil).Env, " ")
		for _, variable := range []string{"KUD_WARM=", "KUD_SKIPS=", "KUD_SHORTCUTS="} {
			require.Equal(t, patched, strings.Contains(env, variable), "%s in %s", variable, name)
		}
	}
}

func TestARunGoesOnWithoutMitogen(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	s.playbooks.Source.CacheDir, s.playbooks.Tools.AnsibleBin = t.TempDir(), t.TempDir()
	require.Zero(t, s.playbooks.Mitogen(t.Context(), s.request.output())(cluster.Playbook{}))
}

func prepared(t *testing.T, s *binder, playbook cluster.Playbook) ansible.Runner {
	runner, err := s.nodes.Prepare(playbook)
	require.NoError(t, err)
	return *runner
}
