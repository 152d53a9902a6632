package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"kud/orchestrator/internal/cluster"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
)

// respawning asks for another Python as apt and dnf do, and changes nothing.
const respawning = `import sys
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.respawn import has_respawned, probe_interpreters_for_module, respawn_module

module = AnsibleModule({"python": {}})
if not has_respawned():
    respawn_module(probe_interpreters_for_module([module.params["python"]], "json"))
module.exit_json(python=sys.executable)
`

const respawnOnce = `
- hosts: n1
  gather_facts: false
  vars: {ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}
  tasks:
  - {respawning: {python: "{{ playbook_dir }}/python"}, register: ran}
  - {set_stats: {per_host: true, data: {kud_report: ["{{ ran.python }}", "{{ lookup('pipe', 'ls $TMPDIR/mitogen_*.sock') }}"]}}}
`

// underMitogen also returns a folder that has Python under each of the names.
func underMitogen(t *testing.T, inventory string, pythons ...string) (ansible.Runner, string) {
	// Two hosts may both be this machine here.
	waive := func(cfg *config.Config) { cfg.SkipChecks = []string{"duplicate-address"} }
	s, dir := loaded(t, map[string]string{"hosts.ini": inventory}, waive), t.TempDir()
	runner := prepared(t, s, s.playbooks.Mitogen(t.Context(), s.request.output())(s.playbooks.Optimized(cluster.Playbook{})))
	require.Contains(t, runner.Env, "ANSIBLE_STRATEGY=kud_mitogen")
	for _, name := range pythons {
		require.NoError(t, os.Symlink(filepath.Join(s.tools.AnsibleBin, "python3"), filepath.Join(dir, name)))
	}
	return runner, dir
}

func TestUnderMitogenAModuleRespawnsAndNoSocketStays(t *testing.T) {
	runner, dir := underMitogen(t, twoHosts, "python")
	write(t, filepath.Join(dir, "library", "respawning.py"), respawning)
	temp, err := os.MkdirTemp("/tmp", "") // t.TempDir's names are too long for a socket
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(temp)) })
	t.Setenv("TMPDIR", temp)

	reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(dir, "play.yml"), respawnOnce)}, silent{})

	require.NoError(t, err)
	var seen [2]string
	require.NoError(t, json.Unmarshal(reports["n1"], &seen))
	require.Equal(t, filepath.Join(dir, "python"), seen[0])
	require.Contains(t, seen[1], temp)
	require.NoDirExists(t, filepath.Dir(seen[1]), "the socket's folder stays")
}

// Each host has discovered a Python of its own.
const delegating = `
- hosts: k8s_cluster
  gather_facts: false
  tasks:
  - set_fact: {discovered_interpreter_python: "{{ playbook_dir }}/{{ inventory_hostname }}", cacheable: true}
- hosts: n2
  gather_facts: false
  tasks:
  - {interpreter: {}, delegate_to: n1, register: there}
  - {meta: reset_connection}
  - {interpreter: {}, register: here}
  - {set_stats: {per_host: true, data: {kud_report: ["{{ there.python | basename }}", "{{ here.python | basename }}"]}}}
`

func TestUnderMitogenADelegateKeepsItsPython(t *testing.T) {
	runner, dir := underMitogen(t, twoHosts+"[all:vars]\nansible_connection=local\n", "n1", "n2")
	write(t, filepath.Join(dir, "library", "interpreter.py"),
		"import sys\nfrom ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(python=sys.executable)\n")
	reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(dir, "play.yml"), delegating)}, silent{})
	require.NoError(t, err)
	require.JSONEq(t, `["n1", "n2"]`, string(reports["n2"]))
}

// ending runs a command that ends just after run_command has first looked at it, and counts the waits for no pipe at all.
const ending = `import selectors, subprocess
from ansible.module_utils.basic import AnsibleModule

module, idle, select = AnsibleModule({}), [], selectors.PollSelector.select

class Ending(subprocess.Popen):
    looked = False

    def poll(self):
        looked, self.looked = self.looked, True
        return self.wait() if looked else None

def counted(selector, timeout):
    idle.append(not selector.get_map())
    return select(selector, timeout)

subprocess.Popen, selectors.PollSelector.select = Ending, counted
module.exit_json(rc=module.run_command(["sh", "-c", "exit 3"])[0], idle=sum(idle))
`

const endOnce = `
- hosts: n1
  gather_facts: false
  vars: {ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}
  tasks:
  - {ending: {}, register: ran, failed_when: false}
  - {set_stats: {per_host: true, data: {kud_report: "{{ [ran.rc, ran.idle] }}"}}}
`

func TestUnderMitogenACommandThatHasEndedIsNotWaitedFor(t *testing.T) {
	runner, _ := underMitogen(t, twoHosts)
	reports, err := runner.Run(t.Context(), inFolder(t, endOnce, map[string]string{"library/ending.py": ending}), silent{})
	require.NoError(t, err)
	require.JSONEq(t, "[3, 0]", string(reports["n1"]))
}
