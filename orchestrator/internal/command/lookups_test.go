package command

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
)

// lookupSite is a running cluster's input, with a checkout in kubespray's layout. $SITE in a file stands for its folder.
type lookupSite struct {
	*testing.T
	dir string
	cfg config.Config
}

func newLookupSite(t *testing.T, files map[string]string) *lookupSite {
	s := &lookupSite{T: t, dir: t.TempDir(), cfg: loaded(t, map[string]string{"hosts.ini": twoHosts}, nil).request.Config}
	s.write(map[string]string{
		"kubespray/ansible.cfg": "", "kubespray/galaxy.yml": "version: 2.31.0",
		"kubespray/cluster.yml": "", "kubespray/playbooks/cluster.yml": "",
		"kubespray/roles/kubernetes/node/tasks/main.yml":            "{{ by_role }}",
		"kubespray/roles/kubespray_defaults/defaults/main/main.yml": "a_default: default.txt",
		"inventory/hosts.ini": twoHosts,
	})
	s.write(files)
	s.cfg.Root, s.cfg.Inventory, s.cfg.Toolchain.KubesprayDir = s.path("root"), s.path("inventory/hosts.ini"), s.path("kubespray")
	s.cfg.Kata.Enabled = new(false)
	t.Setenv("HOME", s.path("home"))
	return s
}

func (s *lookupSite) path(name string) string { return filepath.Join(s.dir, name) }

func (s *lookupSite) write(files map[string]string) {
	for name, content := range files {
		write(s.T, s.path(name), strings.ReplaceAll(content, "$SITE", s.dir))
	}
}

func (s *lookupSite) fill(content string, names ...string) {
	for _, name := range names {
		write(s.T, s.path(name), content)
	}
}

func (s *lookupSite) request() Request {
	secrets := &redact.Secrets{}
	return Request{Config: s.cfg, Secrets: secrets, Events: event.NewStream(secrets.Mask)}
}

// pass stores what an apply does whose steps all pass.
func (s *lookupSite) pass() *binder {
	opened, err := openToRun(s.Context(), s.request(), plan.Apply, readOnly)
	defer opened.close()
	require.NoError(s, err)
	run := newBinder(opened, opened.Plan())
	run.takeFingerprints(s.Context())
	require.NoError(s, run.plan.Findings.Err())
	journal := run.store.Journal()
	for step, fingerprint := range run.resumer.Fingerprints {
		journal.Put(state.Entry{Step: step, Status: state.Passed, Fingerprint: fingerprint})
	}
	run.plan.Record.Installed, journal.Applied = true, &run.given.Applied
	require.NoError(s, os.MkdirAll(string(run.Folder), 0o755))
	require.NoError(s, run.Folder.Save(run.plan.Record))
	require.NoError(s, run.Folder.SaveJournal(journal))
	run.store.Amend(func(stored *state.Journal) { *stored = journal })
	return run
}

func (s *lookupSite) plan() *plan.Plan {
	p, err := Plan(s.Context(), s.request())
	require.NoError(s, err)
	require.NoError(s, p.Findings.Err())
	return p
}

func stepOf(p *plan.Plan, name string) plan.Step {
	for _, step := range p.Steps {
		if step.Name == name {
			return step
		}
	}
	return plan.Step{}
}

func aboutLookups(p *plan.Plan) (found finding.Findings) {
	for _, finding := range p.Findings {
		if finding.Check == "lookup" {
			found = append(found, finding)
		}
	}
	return found
}

func (s *lookupSite) requireNoChange(steps ...string) {
	s.Helper()
	p := s.plan()
	require.Empty(s, aboutLookups(p))
	require.Empty(s, p.Change.Variables)
	for _, step := range steps {
		require.Equal(s, "nothing has changed", stepOf(p, step).Why, step)
	}
}

func TestAChangeBehindALookupIsNamed(t *testing.T) {
	s := newLookupSite(t, map[string]string{
		"inventory/group_vars/all.yml": `
folder: $SITE/data
untouched: "{{ lookup('file', folder + '/same.txt') }}"
at_home: "{{ lookup('file', '~/home.txt') }}"
by_playbook: "{{ lookup('ansible.builtin.file', '../../data/playbook.txt') }}"
by_role: "{{ behind }}"
behind: "{{ lookup('file', '../../../../data/role.txt') }}"
by_default: "{{ lookup('file', folder ~ '/' ~ a_default) }}"
queried: [{a: "{{ query('file', folder + '/query.txt') + q('file', folder + '/same.txt') }}"}]
looped: "{% for name in ['loop'] %}{{ lookup('file', folder + '/' + name + '.txt') }}{% endfor %}"
globbed: "{{ q('fileglob', folder + '/*.crt') }}"
appears: "{{ lookup('file', folder + '/new.txt', errors='ignore') }}"
templated: "{{ lookup('template', folder + '/outer.j2') }}"
with_facts: "{{ ansible_hostname }} {{ lookup('template', folder + '/facts.j2') }}"
salted: "{{ lookup('file', folder + '/salted.txt') }} {{ 1000000 | random }} {{ now() }}"
name: SITE_ZONE
from_environment: "{{ lookup('env', name) }}"
containerd_extra_args: "{{ lookup('file', folder + '/containerd.txt') }}"
text: !unsafe "{{ lookup('pipe', 'false') }}"
cinder_cacert: "{{ folder }}/cacert.txt"
gcp_pd_csi_sa_cred_file: $SITE/data/gcp.txt
custom_cni_manifests: [$SITE/data/cni.j2]
`,
		"data/outer.j2": "{{ ansible_managed }} {{ template_run_date }} {{ inventory_dir }} {% include 'inner.txt' %}",
		"data/facts.j2": "{{ ansible_hostname }} {{ lookup('file', folder + '/facts.txt') }}",
		"data/cni.j2":   "{{ lookup('file', '~/cni.txt') }}",
		"data/same.txt": "same",
	})
	s.cfg.ExtraVars = []string{`extra={{ lookup('file', '~/extra.txt') }}`}
	files := []string{"home/home.txt", "home/extra.txt", "home/cni.txt"}
	for name := range strings.FieldsSeq("playbook role default query loop inner facts salted containerd cacert gcp") {
		files = append(files, "data/"+name+".txt")
	}
	s.fill("first-value", files...)
	t.Setenv("SITE_ZONE", "first-value")
	s.pass()
	s.requireNoChange(plan.Kubespray)

	s.fill("second-value", append(files, "data/new.txt", "data/new.crt")...)
	t.Setenv("SITE_ZONE", "second-value")
	p := s.plan()
	require.Equal(t, plan.Run, stepOf(p, plan.Kubespray).Decision)
	require.ElementsMatch(t, strings.Fields(`at_home by_playbook behind by_default queried looped globbed appears templated with_facts salted
		from_environment containerd_extra_args cinder_cacert gcp_pd_csi_sa_cred_file custom_cni_manifests extra`), p.Change.Variables)
	shown, err := json.Marshal([]any{p, s.pass().store.Journal()})
	require.NoError(t, err)
	require.NotContains(t, string(shown), "second-value")
	s.requireNoChange(plan.Kubespray)

	// Back to what kud saw first.
	s.fill("first-value", "home/home.txt")
	require.Equal(t, []string{"at_home"}, s.plan().Change.Variables)
}

func TestALookupConcernsOnlyItsHosts(t *testing.T) {
	s := newLookupSite(t, map[string]string{"home/n1": "a", "home/n2": "a", "inventory/cluster.yaml": `apiVersion: kud/v1
kind: Cluster
hosts: [{name: n1, address: 192.0.2.1, roles: [control-plane, etcd]}, {name: n2, address: 192.0.2.2, roles: [worker]}]
kubespray:
  vars:
    own: {nested: "{{ lookup('file', '~/' + inventory_hostname) }}"}
    beside: "{{ lookup('template', inventory_dir + '/beside.j2') }}"
`, "inventory/beside.j2": "{{ inventory_dir }}"})
	s.cfg.Inventory, s.cfg.Sources = "", map[string]string{}
	require.Empty(t, clusterfile.Load(s.path("inventory/cluster.yaml"), &s.cfg))
	s.pass()
	s.fill("b", "home/n2")
	p := s.plan()
	require.Equal(t, []string{"own"}, p.Change.Variables)
	require.Contains(t, stepOf(p, plan.Kubespray).Impact, "n2")
	_, changed, _ := state.Folder(s.path("root/edge")).LoadJournal(&finding.Findings{}).Applied.Compare(s.pass().given.Applied)
	require.Equal(t, []string{"n2"}, changed)
}

func TestALookupThatIsNotSafeIsReportedAndNotRun(t *testing.T) {
	s := newLookupSite(t, map[string]string{
		"inventory/group_vars/all.yml": `piped: "{{ lookup('pipe', 'touch $SITE/ran') }} {{ lookup('file', '~/x') }}"
quiet: "{{ lookup('lines', 'touch $SITE/ran', errors='ignore') }}"
inside: "{{ lookup('template', '~/pipe.j2') }}"
generated: "{{ lookup('password', '$SITE/ran') }}"
foreign: "{{ lookup('community.general.dig', 'hidden.invalid') }}"
by_fact: "{{ lookup('file', '~/' + ansible_distribution | default('x')) }}"
by_chance: "{{ lookup('file', ['~/x', '~/x'] | random) }}"
missing: "{{ lookup('file', 'hosts.ini') }}"
fifo: "{{ lookup('file', '~/fifo') }}"
written: "{{ lookup('file', artifacts_dir + '/admin.conf') }}"
ansible_password: "{{ lookup('pipe', 'touch $SITE/ran') }}"
`, "home/x": "a", "home/pipe.j2": "{{ q('ansible.builtin.pipe', 'touch $SITE/ran') }}",
	})
	require.NoError(t, syscall.Mkfifo(s.path("home/fifo"), 0o600))
	s.pass()
	p, said := s.plan(), map[string]string{}
	for _, finding := range aboutLookups(p) {
		said[finding.Variable] = fmt.Sprint(finding.Severity, " ", finding)
		require.Contains(t, finding.Hint, "--from kubespray")
	}
	want := map[string]string{
		"piped": "warning .*all.yml:1: .*piped.* the lookup pipe", "quiet": "the lookup lines", "inside": "the lookup pipe",
		"generated": "notice .* the lookup password", "foreign": "the lookup community.general.dig", "by_fact": "needs ansible_distribution",
		"by_chance": "through random", "missing": "a lookup fails", "fifo": "a pipe or a device", "written": "notice .*a run writes",
	}
	require.Len(t, said, len(want))
	for name, pattern := range want {
		require.Regexp(t, pattern, said[name], name)
	}
	require.NoFileExists(t, s.path("ran"))
	require.Equal(t, plan.Verify, stepOf(p, plan.Kubespray).Decision)
	require.Regexp(t, "^kud cannot tell whether .*piped", stepOf(p, plan.Kubespray).Why)

	s.fill("b", "home/x")
	require.Equal(t, []string{"piped"}, s.plan().Change.Variables)
}

func TestAChangeBehindAnAddonsLookupRerunsThatAddon(t *testing.T) {
	const play = "- hosts: localhost\n  vars: {folder: $SITE/data}\n  tasks:\n  - "
	playbooks := map[string]string{
		"task":      play + `debug: {msg: "{{ lookup('file', folder + '/task') }}"}`,
		"loop":      play + `{debug: {msg: "{{ lookup('file', folder + '/' + item) }}"}, loop: [loop]}`,
		"with":      play + `{debug: {var: item}, with_file: [../../data/with]}`,
		"condition": play + `{debug: {}, when: "lookup('file', folder + '/condition') == 'a'"}`,
		"variable":  play + `debug: {var: only_for_an_addon}`,
		"value":     play + `debug: {var: given}`,
		"template":  play + `template: {src: page.j2, dest: /nowhere}`,
		"still":     play + `debug: {msg: "{{ lookup('env', 'KUBECONFIG') }} {{ lookup('env', 'PATH') }} {{ lookup('file', '~/same') }}"}`,
	}
	s := newLookupSite(t, map[string]string{
		"inventory/group_vars/all.yml":      `only_for_an_addon: "{{ lookup('file', '~/../data/variable') }}"`,
		"addons/template/templates/page.j2": "{{ lookup('file', folder + '/template') }}", "home/same": "a",
		"addons/blind/configure-blind.yml": play + `debug: {msg: "{{ lookup('file', result.stdout) }}"}`,
	})
	s.cfg.AddonsDir = s.path("addons")
	var steps, files []string
	for name, playbook := range playbooks {
		s.write(map[string]string{"addons/" + name + "/configure-" + name + ".yml": playbook})
		s.cfg.Addons, steps, files = append(s.cfg.Addons, name), append(steps, "addon/"+name), append(files, "data/"+name)
	}
	s.cfg.AddonValues = map[string]map[string]any{"value": {"given": map[string]any{"a": "{{ lookup('file', '../../data/value') }}"}}}
	s.fill("a", files...)
	s.pass()
	s.requireNoChange(append(steps, plan.Kubespray)...)

	s.fill("b", files...)
	t.Setenv("KUBECONFIG", s.path("another"))
	s.cfg.Addons = append(s.cfg.Addons, "blind")
	p := s.plan()
	for _, step := range append(steps, plan.Kubespray) {
		require.Equal(t, step != "addon/still" && step != plan.Kubespray, stepOf(p, step).Decision == plan.Run, step)
	}
	require.Len(t, aboutLookups(p), 1)
	require.Regexp(t, `configure-blind.yml .* needs result.*\n.*--only addon/blind`, aboutLookups(p)[0].String())
}

func TestAJournalWithoutLookupsStaysValid(t *testing.T) {
	s := newLookupSite(t, map[string]string{"inventory/group_vars/all.yml": `motd: "{{ lookup('file', '~/x') }}"`, "home/x": "a"})
	run := s.pass()
	journal := run.store.Journal()
	journal.Lookups = nil
	require.NoError(t, run.Folder.SaveJournal(journal))
	p := s.plan()
	require.Equal(t, plan.Verify, stepOf(p, plan.Kubespray).Decision)
	require.Contains(t, fmt.Sprint(aboutLookups(p)), "no record of what the lookups of motd gave")

	filled := s.pass()
	require.True(t, filled.store.Unshared())
	require.Subset(t, filled.resumer.Fingerprints, run.resumer.Fingerprints)
	packed, err := state.Shared{Journal: filled.store.Journal()}.Encode()
	require.NoError(t, err)
	shared, err := state.DecodeShared(packed)
	require.NoError(t, err)
	require.NoError(t, run.Folder.SaveJournal(shared.Journal))
	s.fill("b", "home/x")
	require.Equal(t, []string{"motd"}, s.plan().Change.Variables)
}

func TestOnlyALookupStartsAnsibleAgain(t *testing.T) {
	s := newLookupSite(t, map[string]string{
		"inventory/group_vars/all.yml": `{a: "{{ b | json_query('c') }}", cinder_cacert: /dev/null,
  ansible_password: "{{ lookup('env', 'X') }}"}`,
		"addons/configure-web.yml": "- {hosts: all, tasks: [{debug: {}, with_items: [a]}]}",
	})
	s.cfg.AddonsDir, s.cfg.Addons, s.cfg.Toolchain.AnsibleDir = s.path("addons"), []string{"web"}, s.path("bin")
	installed := s.cfg
	installed.Toolchain.AnsibleDir = ""
	bin, err := toolchain.FindAnsible(installed.Toolchain)
	require.NoError(t, err)
	require.NoError(t, os.Chmod(write(t, s.path("bin/ansible-playbook"), "#!/bin/sh\nexit 1\n"), 0o700))
	require.NoError(t, os.Symlink(filepath.Join(bin, "ansible-inventory"), s.path("bin/ansible-inventory")))
	s.pass()
	s.requireNoChange(plan.Kubespray, "addon/web")

	s.cfg.ExtraVars = []string{"d={{ lookup('env', 'X') }}"}
	p, err := Plan(t.Context(), s.request())
	require.NoError(t, err)
	require.ErrorContains(t, p.Findings.Err(), "could not evaluate the lookups for kubespray")
	s.cfg.SkipChecks = []string{"lookup"}
	s.pass()
	require.Contains(t, stepOf(s.plan(), plan.Kubespray).Why, "cannot tell")
}
