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
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	playbook := inFolder(t, twiceTheSame, map[string]string{"callback_plugins/counter.py": compileCounter})
	runner := prepared(t, s, s.playbooks.Optimized(cluster.Playbook{}))
	require.Contains(t, runner.Env, "KUD_WARM=1")
	reports, err := runner.Run(t.Context(), playbook, silent{})
	require.NoError(t, err)
	compiled, err := os.ReadFile(filepath.Join(filepath.Dir(playbook.Path), "callback_plugins", "counter.py.count"))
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

// Skips of every shape, facts that change between tasks, and each action that needs no node.
const skipsAndFacts = `
- hosts: k8s_cluster
  gather_facts: false
  order: sorted
  tasks:
  - {set_fact: {n: 1, cacheable: true}}
  - {set_fact: {first: "{{ ansible_facts.n }}"}}
  - {set_fact: {n: 2, cacheable: true}}
  - {set_fact: {second: "{{ ansible_facts.n }}"}}
  - {meta: clear_facts}
  - {debug: {}, when: "ansible_facts.n is defined", register: plain}
  - {debug: {}, when: "item > 5", loop: [1, 2], register: no_item}
  - {debug: {msg: "{{ item }}"}, when: "item > 1", loop: [1, 2], register: some}
  - {debug: {}, when: false, loop: "{{ undefined_list }}", register: no_list}
  - {debug: {}, when: "inventory_hostname == 'n2'", delegate_to: n1, no_log: true, register: delegated}
  - {debug: {}, when: "undefined_thing > 1", ignore_errors: true, register: broken}
  - {assert: {that: "inventory_hostname == 'n1'"}, ignore_errors: true, register: asserted}
  - {set_fact: {once: "{{ inventory_hostname }}"}, run_once: "{{ true }}"}
  - {set_fact: {given: "{{ inventory_hostname }}"}, delegate_to: "{{ 'n1' }}", delegate_facts: true, when: "inventory_hostname == 'n2'"}
  - {group_by: {key: "only_{{ inventory_hostname }}"}}
  - {include_tasks: "{{ item }}.yml", loop: [counted, counted]}
  - {set_fact: {own: "{{ 'a' | length }}"}}
  - {include_role: {name: lengths}}
  - set_stats:
      per_host: true
      data:
        kud_report: >-
          {{ [first, second, plain, no_item, some, no_list, delegated, broken.failed, asserted, once, given | default(0), group_names, count, own] }}
`

// inFolder writes a playbook beside the files that it needs.
func inFolder(t *testing.T, playbook string, files map[string]string) ansible.Playbook {
	dir := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	return ansible.Playbook{Path: write(t, filepath.Join(dir, "play.yml"), playbook)}
}

func TestLeversChangeNoResult(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	playbook := inFolder(t, skipsAndFacts, map[string]string{
		"counted.yml":                         `[set_fact: {count: "{{ count | default(0) | int + 1 }}"}]`,
		"roles/lengths/tasks/main.yml":        `[set_fact: {own: "{{ 'a' | length }}"}]`,
		"roles/lengths/filter_plugins/own.py": "class FilterModule:\n    def filters(self):\n        return {'length': lambda _: 'its own'}\n",
	})
	run := func(runner ansible.Runner) ansible.Reports {
		reports, err := runner.Run(t.Context(), playbook, silent{})
		require.NoError(t, err)
		return reports
	}
	plain, tuned := run(s.nodes.Ansible()), run(prepared(t, s, s.playbooks.Optimized(cluster.Playbook{})))
	require.Len(t, plain, 2)
	for host, report := range plain {
		require.Contains(t, string(report), "its own")
		require.JSONEq(t, string(report), string(tuned[host]), host)
	}
}

// The filter note writes down the process that evaluates it, after it has spent some CPU time.
const noting = `import os, time

def note(name, seconds=0):
    began = time.thread_time()
    while time.thread_time() - began < seconds:
        pass
    with open(os.path.join(os.path.dirname(__file__), name), "a") as file:
        print(os.getpid(), file=file)
    return False

class FilterModule:
    def filters(self):
        return {"note": note}
`

const noted = `
- hosts: k8s_cluster
  gather_facts: false
  vars: {skip: skip, fact: fact, costly: costly, waits: waits}
  tasks:
  - {command: "false", when: skip | note}
  - {set_fact: {a: "{{ fact | note }}"}}
  - {set_fact: {a: "{{ costly | note(0.3) }}"}}
  - {set_fact: {a: "{{ waits | note }}"}, until: true}
`

func TestOnlyATaskWithWorkToDoGetsAWorker(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	run := func(runner ansible.Runner) func(task string) []string {
		playbook := inFolder(t, noted, map[string]string{"filter_plugins/note.py": noting})
		_, err := runner.Run(t.Context(), playbook, silent{})
		require.NoError(t, err)
		return func(task string) []string {
			pids, err := os.ReadFile(filepath.Join(filepath.Dir(playbook.Path), "filter_plugins", task))
			require.NoError(t, err)
			return slices.Compact(strings.Fields(string(pids)))
		}
	}
	plainProcesses, processes := run(s.nodes.Ansible()), run(prepared(t, s, s.playbooks.Optimized(cluster.Playbook{})))
	require.Len(t, plainProcesses("skip"), 2)
	main := processes("skip")
	require.Len(t, main, 1, "each host's skip had a process of its own")
	require.Equal(t, main, processes("fact"))
	require.Len(t, processes("costly"), 2, "the second host was not left to a worker")
	require.NotContains(t, processes("waits"), main[0])
}

const amended = `
- hosts: k8s_cluster
  gather_facts: false
  tasks:
  - {name: amended, debug: {}, when: "inventory_hostname != 'n1'", register: first}
  - {name: narrowed, debug: {}, register: second}
  - {name: other, debug: {}, register: third}
  - {name: rewritten, set_fact: {kept: "{{ item }}", replaced: old}, with_items: [a, b]}
  - set_stats:
      per_host: true
      data: {kud_report: "{{ [first, second, third] | map(attribute='skipped', default=false) + [kept, replaced, noted.results | length] }}"}
`

func TestAShortcutAmendsATask(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	s.playbooks.Plan.Amendments = map[string]kubespray.Amendment{
		"amended": {When: "true"}, "narrowed": {When: "inventory_hostname == 'n1'"},
		"rewritten": {Loop: "{{ ['c'] }}", Register: "noted", Args: map[string]string{"replaced": "new"}},
	}
	runner := prepared(t, s, cluster.Playbook{Env: s.playbooks.Playbook(kubespray.Cluster, nil).Env})
	reports, err := runner.Run(t.Context(), inFolder(t, amended, nil), silent{})
	require.NoError(t, err)
	require.JSONEq(t, `[true, false, false, "c", "new", 1]`, string(reports["n1"]))
	require.JSONEq(t, `[false, true, false, "c", "new", 1]`, string(reports["n2"]))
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
