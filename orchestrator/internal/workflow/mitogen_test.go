package workflow

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/ansible"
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

func TestUnderMitogenAModuleRespawnsAndNoSocketStays(t *testing.T) {
	s, dir := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil), t.TempDir()
	runner := s.tunedAnsible()
	require.NoError(t, s.useMitogen(t.Context(), &runner, s.output()))
	require.Contains(t, runner.Env, "ANSIBLE_STRATEGY=kud_mitogen")
	write(t, filepath.Join(dir, "library", "respawning.py"), respawning)
	python := filepath.Join(dir, "python")
	require.NoError(t, os.Symlink(filepath.Join(s.tools.AnsibleBin, "python3"), python))
	temp, err := os.MkdirTemp("/tmp", "") // t.TempDir's names are too long for a socket
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(temp)) })
	t.Setenv("TMPDIR", temp)

	reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(dir, "play.yml"), respawnOnce)}, silent{})

	require.NoError(t, err)
	var seen [2]string
	require.NoError(t, json.Unmarshal(reports["n1"], &seen))
	require.Equal(t, python, seen[0])
	require.Contains(t, seen[1], temp)
	require.NoDirExists(t, filepath.Dir(seen[1]), "the socket's folder stays")
}
