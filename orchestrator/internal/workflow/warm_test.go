package workflow

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/ansible"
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

func TestWarmWorkersKeepCodeAndNoValue(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	runner := s.tunedAnsible()
	require.Contains(t, runner.Env, "KUD_WARM=1")
	reports, err := runner.Run(t.Context(), ansible.Playbook{Path: write(t, filepath.Join(t.TempDir(), "twice.yml"), twiceTheSame)}, silent{})
	require.NoError(t, err)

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
