// Package steps_test runs the steps against stand-ins for the nodes and the API server. It is one package, since each is slow to link.
package steps_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// scripted stands in for the nodes. A playbook goes by its file's name, and a script by its title.
type scripted struct {
	// reports holds what each host says: any value for a playbook, an ansible.Answer for a script.
	reports map[string]map[string]any
	// during is called in place of the work, and may fail.
	during map[string]func() error

	// ran has a line for each run, with its hosts.
	ran       []string
	playbooks map[string]cluster.Playbook
	scripts   map[string]cluster.Script
}

func (s *scripted) fail(name string) {
	s.during[name] = func() error { return fmt.Errorf("%s broke", name) }
}

func (s *scripted) work(name string, hosts []string) error {
	s.ran = append(s.ran, strings.TrimSpace(name+": "+strings.Join(hosts, " ")))
	if work := s.during[name]; work != nil {
		return work()
	}
	return nil
}

func (s *scripted) Run(_ context.Context, playbook cluster.Playbook, _ ansible.Reporter) (_ ansible.Reports, err error) {
	name, reports := filepath.Base(playbook.Path), ansible.Reports{}
	s.playbooks[name] = playbook
	for host, report := range s.reports[name] {
		if reports[host], err = json.Marshal(report); err != nil {
			return nil, err
		}
	}
	return reports, s.work(name, playbook.Hosts)
}

func (s *scripted) Script(_ context.Context, script cluster.Script, _ ansible.Reporter) (cluster.Answers, error) {
	s.scripts[script.Title] = script
	err, answers := s.work(script.Title, script.Hosts), cluster.Answers{}
	for _, host := range script.Hosts {
		answers[host], _ = s.reports[script.Title][host].(ansible.Answer)
	}
	return answers, err
}

// site is a cluster of two control-plane hosts with etcd and one worker, and one machine's state of it.
type site struct {
	*testing.T
	hosts cluster.Hosts
	nodes *scripted
	store *cluster.Store
	out   *engine.Output
	// said has a line for each note and warning.
	said string
}

func newSite(t *testing.T) *site {
	home := t.TempDir()
	t.Setenv("HOME", home)
	require.Equal(t, filepath.Join(home, ".kube", "config"), cluster.UserKubeconfig())

	s := &site{T: t, store: &cluster.Store{Folder: state.Folder(filepath.Join(t.TempDir(), "edge"))}, nodes: &scripted{
		reports: map[string]map[string]any{}, during: map[string]func() error{},
		playbooks: map[string]cluster.Playbook{}, scripts: map[string]cluster.Script{},
	}}
	require.NoError(t, os.Mkdir(string(s.store.Folder), 0o750))
	unmasked := func(text string) string { return text }
	s.out = engine.NewOutput(event.NewStream(unmasked, func(e event.Event) { s.said += e.Message + "\n" }), nil)

	server := []inventory.Role{inventory.ControlPlane, inventory.Etcd}
	s.hosts.Inventory = &inventory.Inventory{Hosts: []inventory.Host{
		{Name: "c1", Address: "192.0.2.1", Roles: server},
		{Name: "c2", Address: "192.0.2.2", Roles: server},
		{Name: "w1", Address: "192.0.2.3", Roles: []inventory.Role{inventory.Worker}},
	}}
	s.hosts.Observed = &plan.Observed{Authority: ourCA, Machines: map[string]*nodes.Facts{}}
	for _, host := range s.hosts.ControlPlane() {
		peer := "https://" + host + ":2380"
		s.hosts.Observed.Machines[host] = nodes.Parse([]string{"kud-node:has=/etc/etcd.env", "kud-node:etcd-peer=" + peer}, time.Time{})
		s.hosts.Observed.Etcd = append(s.hosts.Observed.Etcd, plan.EtcdMember{Peer: peer, Healthy: true})
	}
	return s
}

func (s *site) run(work engine.Work) error { return work.Run(s.Context(), s.out) }

// have saves a record, and a journal in which these steps have passed.
func (s *site) have(record state.Record, steps ...string) {
	require.NoError(s, s.store.Update(func(stored *state.Record) { *stored = record }))
	require.NoError(s, s.store.Note(func(journal *state.Journal) { journal.Steps = passed(steps...) }))
}

// record and journal read the files, as the next run would.
func (s *site) record() state.Record {
	record, err := s.store.Folder.Load()
	require.NoError(s, err)
	return record
}

func (s *site) journal() state.Journal {
	var found finding.Findings
	journal := s.store.Folder.LoadJournal(&found)
	require.Empty(s, found)
	return journal
}

func (s *site) write(path, content string) string {
	require.NoError(s, state.Replace(path, []byte(content), 0o600))
	return path
}

func (s *site) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(s, err)
	return string(content)
}

func (s *site) playbooks(p *plan.Plan) cluster.Kubespray {
	return cluster.Kubespray{Plan: p, Members: s.hosts.Members()}
}

func passed(steps ...string) (entries []state.Entry) {
	for _, step := range steps {
		entries = append(entries, state.Entry{Step: step, Status: state.Passed})
	}
	return entries
}

func stepsOf(journal state.Journal) (steps []string) {
	for _, entry := range journal.Steps {
		steps = append(steps, entry.Step)
	}
	return slices.Sorted(slices.Values(steps))
}

// Two CA certificates in base64. kud only compares them.
const ourCA, otherCA = "b3Vycw==", "b3RoZXJz"

func adminConf(authority string) string {
	certificate, _ := pem.Decode([]byte("-----BEGIN CERTIFICATE-----\n" + authority + "\n-----END CERTIFICATE-----\n"))
	data, _ := json.Marshal(pem.EncodeToMemory(certificate)) // JSON has bytes in base64
	return fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "https://192.0.2.1:6443", certificate-authority-data: %s}}]}`, data)
}
